"""Models of several targets of one table, and opening saved models."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from chemwidgets.common.captions import Caption
from chemwidgets.common.errors import NeedsChoice, listing
from chemwidgets.common.files import FilePath, Source
from chemwidgets.common.printing import Printable, Section
from chemwidgets.common.progress import Progress, silent, stage
from chemwidgets.common.reports import Document
from chemwidgets.common.tables import TableSource, annotate, units_of
from chemwidgets.molecules.io.columns import named_column
from chemwidgets.molecules.io.model_files import read_models, save_models
from chemwidgets.molecules.io.reading import beside
from chemwidgets.molecules.learners.intervals import LEVEL
from chemwidgets.molecules.models import SHARING, Model, model_of


@dataclass(frozen=True, eq=False, repr=False)
class Models(Printable, Mapping[str, Model]):
    """A `Model` for each target, by name. Each is fitted to the rows that have its value.

    Attributes
    ----------
    by_target : dict
        The same models, as a plain mapping.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> table = molecules.example(60).assign(doubled=lambda rows: 2 * rows["gap"])
    >>> models = molecules.train(table, ["gap", "doubled"], model="ridge")
    >>> models["gap"].target, models.predict(["c1ccsc1"]).columns[0]
    ('gap', 'gap prediction')
    """

    by_target: Mapping[str, Model]

    def __getitem__(self, target: str) -> Model:
        return self.by_target[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_target)

    def __len__(self) -> int:
        return len(self.by_target)

    @property
    def verdict(self) -> str:
        """Each model's verdict in turn."""
        return " ".join(model.verdict for model in self.values())

    @property
    def notes(self) -> list[str]:
        """The models' notes, each given once."""
        return list(dict.fromkeys(note for model in self.values() for note in model.notes))

    @property
    def reading(self) -> pd.DataFrame:
        """A row for each column of the training table, as for one model."""
        reading = next(iter(self.values())).reading
        for target, model in self.items():
            reading.loc[target] = model.reading.loc[target]
        return reading

    def predict(
        self,
        molecules: Iterable[str] | TableSource,
        *,
        smiles: str | None = None,
        roles: Mapping[str, str] | None = None,
        conditions: Mapping[str, Any] | None = None,
        confidence: float = LEVEL,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """Predict every target of new molecules.

        Parameters
        ----------
        molecules : list of str, DataFrame or path
            SMILES, or any table, SDF or list of them.
        smiles : str, optional
            The column of structures. None finds it by its content.
        roles : dict, optional
            Roles by column, such as ``{'lot': 'identifier'}``, where the guess is wrong.
        conditions : dict, optional
            For each of the model's conditions that the table lacks: one value, or one for each molecule.
        confidence : float
            The share of true values that the intervals should hold.
        progress : callable, optional
            Called with the share that is done and a message.

        Returns
        -------
        DataFrame
            What `Model.predict` gives, with each model's columns after its target's name, as in `gap prediction`.
        """
        table, given, settings = next(iter(self.values())).questions(molecules, smiles, roles, conditions)
        parts, units = [], dict[str, str]()
        for at, (target, model) in enumerate(self.items()):
            part = stage(progress, at / len(self), (at + 1) / len(self))
            found = model.predict(given, conditions=settings.by_name(), confidence=confidence, progress=part)
            units |= {f"{target} {name}": unit for name, unit in units_of(found).items()}
            parts.append(found.reset_index(drop=True).add_prefix(f"{target} "))
        joined = pd.concat(parts, axis=1)
        return annotate(joined.set_axis(given.index) if table is None else beside(table, joined), units=units)

    def save(self, path: FilePath) -> None:
        """Write them all to one file, for `load_model`. It holds the training structures and their values.

        Parameters
        ----------
        path : path
            Such as `model.npz`.
        """
        save_models(list(self.values()), path, as_several=True)

    def document(self) -> Document:
        """The models' reports as one.

        :meta private:
        """
        parts = [model.document() for model in self.values()]
        return replace(
            parts[0],
            title=f"Models of {listing(self)} from molecular structure",
            caption=Caption(parts[0].caption.data, listing(self)),
            finding=self.verdict,
            reading=self.reading,
            method=" ".join(part.method for part in parts),
            figures=[figure for part in parts for figure in part.figures],
            tables=[table for part in parts for table in part.tables],
            notes=self.notes,
            python="\n".join(part.python for part in parts),
        )

    def report(self, path: FilePath) -> None:
        """Write every model's finding, method, figures and code as one .html page or .docx document.

        Parameters
        ----------
        path : path
            Its ending chooses the format.
        """
        self.document().save(path)

    def _sections(self) -> list[Section]:
        own = (section for model in self.values() for section in model._sections() if section is not SHARING)
        return [f"Models of {listing(self)}", *own, SHARING]


def load_model(source: Source, *, progress: Progress = silent) -> Any:
    """Open what `Model.save` or `Models.save` wrote. A file holds only numbers and text, so no code is run.

    Parameters
    ----------
    source : path, bytes or buffer
        The file. One of scikit-learn's models is fitted again from the rows that it holds.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    Model or Models
        As it was saved, less the names of the training molecules.

    Examples
    --------
    >>> from chemwidgets import molecules
    >>> model = molecules.train(molecules.example(40), model="ridge", penalty=1)
    >>> model.save("model.npz")
    >>> molecules.load_model("model.npz").target
    'gap'
    """
    found = read_models(source, progress)
    if not isinstance(found, list):
        return model_of(found)
    return Models({each.target: model_of(replace(each, is_one_of_several=True)) for each in found})


def model_for(models: Model | Models, target: str | None) -> Model:
    """The model of one target. It asks which, if there are several and none is named."""
    by_target = models if isinstance(models, Models) else {models.target: models}
    if target is None and len(by_target) > 1:
        raise NeedsChoice("This model has several targets. Which one?", "target", {name: name for name in by_target})
    return by_target[named_column(pd.DataFrame(columns=list(by_target)), target or next(iter(by_target)))]
