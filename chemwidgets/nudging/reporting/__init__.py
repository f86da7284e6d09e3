"""Results as tables, methods paragraphs, scripts and reports."""
