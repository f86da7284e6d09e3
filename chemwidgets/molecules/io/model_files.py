"""Saved models: one .npz file of plain arrays and a JSON header. Nothing is pickled.

scikit-learn's models have no such form, so their recipe and training rows are saved, and fitted again on loading.
"""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, Literal, get_type_hints

import numpy as np
import pandas as pd
from pydantic import BaseModel

from chemwidgets.common.array_files import open_arrays
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, Source, atomic_write, read_file
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import Entry, Reading
from chemwidgets.molecules.io.columns import MOLECULE, TARGET
from chemwidgets.molecules.io.labelled import Labels, dataset_of
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.learners.forest import Blend
from chemwidgets.molecules.learners.gaussian_process import GaussianProcess
from chemwidgets.molecules.learners.huckel_network import HuckelNetwork
from chemwidgets.molecules.learners.intervals import Calibration
from chemwidgets.molecules.learners.recipes import Learner, Recipe
from chemwidgets.molecules.learners.trained import HeldOut, Predictor, Trained

FORMAT_VERSION = 2
MAX_BYTES = 500 * 2**20  # once unpacked
_LEARNERS: dict[str, type[Any]] = {"process": GaussianProcess, "blend": Blend, "network": HuckelNetwork}


class _Envelope(BaseModel):
    format: Literal["chemwidgets molecule model"]
    version: int


class _Header(_Envelope):
    learner: Literal["process", "blend", "network", "refit"]
    model: str
    features: tuple[str, ...]
    penalty: float | None
    seed: int
    offset: float
    scale: float
    method: str
    target: str
    unit: str
    n_molecules: int
    reading: dict[str, Entry] = {}  # 0.1.0 saved none
    source: str = ""  # nor this

    def columns(self) -> Reading:
        why = "the model's file says so"
        kept = {"smiles": Entry(MOLECULE, why, stated=True), self.target: Entry(TARGET, why, self.unit, stated=True)}
        return Reading(self.reading or kept, ())


def save_model(model: Trained, path: FilePath) -> None:
    recipe, predictor = model.recipe, model.predictor
    if not recipe.is_named:
        raise InputError(
            "A model with your own estimator cannot be saved without pickle. Keep the code that trains it."
        )
    kind = next((name for name, cls in _LEARNERS.items() if isinstance(predictor.learner, cls)), "refit")
    facts = {**vars(model), **vars(predictor), **vars(recipe), "learner": kind, "reading": model.columns.entries}
    header = _Header(format="chemwidgets molecule model", version=FORMAT_VERSION, **facts)
    arrays: dict[str, Any] = {
        "header": _packed(header.model_dump_json()),
        "smiles": _packed("\n".join(text.strip() for text in model.smiles)),
        "values": model.values,
        **dict(_flattened(predictor.calibration, "calibration")),
        **dict(_flattened(model.held_out, "held_out")),
        **dict(_flattened(predictor.learner, "learner") if kind != "refit" else ()),
    }
    with atomic_write(path) as stream:
        np.savez_compressed(stream, **arrays)


def read_model(source: Source, progress: Progress) -> Trained:
    file = read_file(source, max_bytes=MAX_BYTES)
    with open_arrays(file, "a saved molecule model", MAX_BYTES) as arrays:
        version = _Envelope.model_validate_json(arrays["header"].tobytes()).version
        if version > FORMAT_VERSION:
            raise InputError(f"{file.name} was saved by a newer chemwidgets. Upgrade chemwidgets to open it.")
        model = _model_from(_from_version_1(arrays) if version == 1 else arrays, file.name, progress)
        # Arrays that do not fit together fail here, not in the midst of a job.
        model.predictor(model.smiles[:1])
        np.stack([model.values[model.held_out.rows], model.held_out.predictions, model.predictor.calibration.scores])
    return model


def _from_version_1(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """It kept no held-out predictions, and had other names for a forest's arrays."""
    added = {"calibration.scores": np.empty(0), "held_out.rows": np.empty(0, int), "held_out.predictions": np.empty(0)}
    if "learner.forest.roots" in arrays:
        was = {"roots": "roots", "children": "children", "feature": "columns", "threshold": "thresholds"}
        added |= {f"learner.forest.trees.{name}": arrays[f"learner.forest.{old}"] for name, old in was.items()}
        added["learner.forest.trees.value"] = arrays["learner.forest.values"][:, None]
    return {**arrays, **added}


def _model_from(arrays: Mapping[str, Any], file_name: str, progress: Progress) -> Trained:
    header = _Header.model_validate_json(arrays["header"].tobytes())
    source = header.source or file_name
    recipe = Recipe.checked(header.model, header.features, header.penalty, header.seed)
    smiles, values = np.array(arrays["smiles"].tobytes().decode().split("\n"), object), arrays["values"]
    learner: Learner
    if header.learner == "refit":
        labels = Labels(smiles, values, Names(np.arange(1, len(values) + 1), {}), header.columns(), source)
        data = dataset_of(labels, recipe.features, progress=stage(progress, 0, 0.5))
        learner = recipe.fit(data, progress=stage(progress, 0.5, 1))
    else:
        learner = _rebuilt(_LEARNERS[header.learner], arrays, "learner")
    calibration = _rebuilt(Calibration, arrays, "calibration")
    predictor = Predictor(learner, recipe.features, header.offset, header.scale, calibration)
    facts = header.method, header.target, header.unit, header.n_molecules, smiles, values
    left_out, held_out = pd.DataFrame(columns=["smiles", "problem"]), _rebuilt(HeldOut, arrays, "held_out")
    return Trained(recipe, predictor, *facts, left_out, header.columns(), source, held_out, model_file=file_name)


def _packed(text: str) -> Any:
    return np.frombuffer(text.encode(), np.uint8)


def _flattened(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The arrays and numbers in nested dataclasses. The names of their fields are therefore part of the format."""
    if not is_dataclass(value):
        yield name, value
        return
    for field in fields(value):
        yield from _flattened(getattr(value, field.name), f"{name}.{field.name}")


def _rebuilt(cls: Any, arrays: Mapping[str, Any], name: str) -> Any:
    if not (isinstance(cls, type) and is_dataclass(cls)):
        return float(arrays[name]) if cls is float else arrays[name]
    return cls(**{field: _rebuilt(hint, arrays, f"{name}.{field}") for field, hint in get_type_hints(cls).items()})
