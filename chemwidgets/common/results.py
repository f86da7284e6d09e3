"""What the main result of every tool can do."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from chemwidgets.common.files import FilePath
from chemwidgets.common.plotting import Plots
from chemwidgets.common.printing import Printable

if TYPE_CHECKING:
    from collections.abc import Sequence

    from chemwidgets.common.captions import Caption
    from chemwidgets.common.reports import Document


class Result(Printable):
    """A result says its finding, shows how its table was read, predicts with limits, draws itself and reports.

    Figures and reports are made from a result, so it names their modules and does not import them.
    """

    plot: ClassVar[Plots]
    _describe: ClassVar[str]  # 'module:function', from the result to its `Document`

    if TYPE_CHECKING:

        @property
        def verdict(self) -> str: ...
        @property
        def notes(self) -> Sequence[str]: ...
        @property
        def reading(self) -> pd.DataFrame: ...
        @property
        def caption(self) -> Caption: ...

    def prediction(self, new: Any, confidence: float = 0.95) -> pd.DataFrame:
        """Predict, with limits.

        Parameters
        ----------
        new : object
            What the tool's `predict` takes.
        confidence : float
            The share of outcomes that the limits should hold, between 0 and 1.

        Returns
        -------
        DataFrame
            The columns `prediction`, `low` and `high`, in the response's unit.
        """
        raise NotImplementedError

    def document(self) -> "Document":
        """The contents of the report.

        :meta private:
        """
        document: Document = resolve_name(self._describe)(self)
        return document

    def report(self, path: FilePath) -> None:
        """Write the finding, method, figures, tables and code as one document.

        Parameters
        ----------
        path : str or Path
            Its ending chooses an .html page, which needs no other file, or a .docx document.
        """
        self.document().save(path)
