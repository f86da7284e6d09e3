"""What every tool shares: tables, files, errors, saved work, downloads, parallel work and progress."""
