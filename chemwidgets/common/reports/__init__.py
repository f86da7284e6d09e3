"""A result as one document that can be handed in."""

from chemwidgets.common.reports.documents import REPORT_FORMATS, Document, Exhibit, report_format

__all__ = ["REPORT_FORMATS", "Document", "Exhibit", "report_format"]
