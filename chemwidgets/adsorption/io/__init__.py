"""Tables of conditions and uptakes, and RASPA's files."""
