"""A report as one web page that needs no other file, and prints well."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from chemwidgets.common.reports.blocks import Block, Cells, Code, Heading, Paragraph, Picture

_STYLE = """
body { font: 11pt/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; color: #1b2430; background: #fff;
  max-width: 48em; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word; }
h1 { font-size: 1.6em; margin-bottom: 0; }
h2 { font-size: 1.2em; margin-top: 1.6em; border-bottom: 1px solid #d9dee6; }
h2, p.caption { break-after: avoid; }
p.finding { font-weight: 600; border-left: 4px solid #0b66a8; padding-left: 0.8em; }
p.note { display: list-item; margin: 0.3em 0 0.3em 1.2em; }
p.caption, figcaption { color: #566172; font-size: 0.9em; }
figure { margin: 1.2em 0; }
figure, tr { break-inside: avoid; }
img { max-width: 100%; }
table { border-collapse: collapse; font-size: 0.85em; margin-bottom: 1.4em; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2em 0.7em; border-bottom: 1px solid #e9edf2; text-align: left; vertical-align: top; }
td:not(.number) { overflow-wrap: anywhere; min-width: 5em; }
th { border-color: #1b2430; vertical-align: bottom; }
.number { text-align: right; }
pre { font-size: 0.78em; white-space: pre-wrap; overflow-wrap: anywhere; background: #f4f6f9; padding: 0.8em; }
@page { margin: 2cm; }
@media print { body { margin: 0; max-width: none; padding: 0; } }
"""


def write(title: str, blocks: Iterable[Block]) -> bytes:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    body = "\n".join(map(_html, blocks))
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head>{head}<title>{escape(title)}</title><style>{_STYLE}</style></head>\n'
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n"
    ).encode(errors="replace")


def _html(block: Block) -> str:
    match block:
        case Heading(text):
            return f"<h2>{escape(text)}</h2>"
        case Paragraph(text, style):
            return f'<p class="{style}">{escape(text)}</p>'
        case Code(text):
            return f"<pre>{escape(text)}</pre>"
        case Picture(figure, caption):
            source = f"data:image/svg+xml;base64,{b64encode(figure.to_bytes('svg', titled=False)).decode()}"
            image = f'<img alt="{escape(figure.title)}" src="{source}">'
            return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"
        case Cells(columns):
            (headings, *rows), numeric = block.rows, [column.is_numeric for column in columns]
            body = "\n".join(_row("td", row, numeric) for row in rows)
            return f"<table><thead>{_row('th', headings, numeric)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: tuple[str, ...], numeric: list[bool]) -> str:
    openings = (f'<{tag} class="number">' if is_number else f"<{tag}>" for is_number in numeric)
    return (
        f"<tr>{''.join(f'{opening}{escape(cell)}</{tag}>' for opening, cell in zip(openings, cells, strict=True))}</tr>"
    )
