"""What leaves the tool: tables that can be read alone, code, and the report."""
