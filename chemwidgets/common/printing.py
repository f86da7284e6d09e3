"""How result objects print, as text and as HTML in a notebook."""

from collections.abc import Sequence
from html import escape

import pandas as pd

from chemwidgets.common.formatting import cell_text

Section = str | pd.DataFrame


class Printable:
    """A base for whatever prints well. Declare the dataclass with `repr=False`, and write `_sections`."""

    def _sections(self) -> Sequence[Section]:
        """A heading, then paragraphs and tables."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(
            part if isinstance(part, str) else part.to_string(float_format=cell_text, max_rows=70)
            for part in self._sections()
        )

    def _repr_html_(self) -> str:
        heading, *body = (
            f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html(float_format=cell_text, max_rows=70)
            for part in self._sections()
        )
        return f"<div><strong>{heading}</strong>{''.join(body)}</div>"
