"""A report as a Word document with real tables."""

import io
from collections.abc import Iterable
from typing import Any

from chemwidgets.common.formatting import printable
from chemwidgets.common.reports.blocks import Block, Cells, Code, Heading, Paragraph, Picture

_TEXT_WIDTH_MM = 170
_PICTURE_DPI = 200
_STYLES = {"body": "Normal", "finding": "Finding", "note": "List Bullet", "caption": "Caption"}


def write(title: str, blocks: Iterable[Block]) -> bytes:
    from docx.shared import Mm

    document = _blank_document()
    document.core_properties.title, document.core_properties.author = printable(title)[:250], ""
    document.core_properties.comments = ""
    document.add_heading(printable(title), 0)
    for block in blocks:
        match block:
            case Heading(text):
                document.add_heading(text, 1)
            case Paragraph(text, style):
                document.add_paragraph(printable(text), _STYLES[style]).paragraph_format.keep_with_next = (
                    style == "caption"
                )
            case Code(text):
                document.add_paragraph(printable(text), "Code")
            case Picture(figure, caption):
                picture = document.add_picture(io.BytesIO(figure.to_bytes("png", titled=False, dpi=_PICTURE_DPI)))
                shrink = min(1, Mm(_TEXT_WIDTH_MM) / picture.width, Mm(220) / picture.height)
                picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
                document.paragraphs[-1].paragraph_format.keep_with_next = True
                document.add_paragraph(printable(caption), "Caption")
            case Cells():
                _add_table(document, block)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def _blank_document() -> Any:
    import docx
    from docx.enum.style import WD_STYLE_TYPE
    from docx.shared import Mm, Pt

    document: Any = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    document.styles["Normal"].font.name, document.styles["Caption"].font.bold = "Calibri", False
    for name, size in {"Finding": 11, "Code": 7.5, "Cell": 8, "Number": 8}.items():
        style = document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = document.styles["Normal"], Pt(size)
        style.paragraph_format.space_after, style.paragraph_format.line_spacing = Pt(2), 1
    document.styles["Finding"].font.bold, document.styles["Code"].font.name = True, "Courier New"
    document.styles["Number"].paragraph_format.alignment = 2  # right
    return document


def _add_table(document: Any, block: Cells) -> None:
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn
    from docx.shared import Mm

    lengths = [column.width for column in block.columns]
    table = document.add_table(0, len(lengths), "Light List Accent 1")
    table.autofit = False
    table._tbl.tblPr.find(qn("w:tblLook")).attrib.update({qn("w:firstColumn"): "0", qn("w:val"): "0420"})  # not bold
    for column, length in zip(table.columns, lengths, strict=True):
        column.width = Mm(length * min(2.2, _TEXT_WIDTH_MM / sum(lengths)))
    for texts in block.rows:
        for cell, text, column in zip(table.add_row().cells, texts, block.columns, strict=True):
            paragraph = cell.paragraphs[0]
            paragraph.add_run(printable(text))
            # The public setter searches all styles for every cell.
            paragraph._p.style = "Number" if column.is_numeric else "Cell"
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeat it on each page
    document.add_paragraph(style="Cell")
