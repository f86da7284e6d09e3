"""Saved models: one .npz file of plain arrays and a JSON header. Nothing is pickled.

scikit-learn's models have no such form, so their recipe and training rows are saved, and fitted again on loading.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any, Literal, get_type_hints

import numpy as np
import pandas as pd
from pydantic import BaseModel

from chemwidgets.common.array_files import open_arrays
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import FilePath, Source, atomic_write, read_file
from chemwidgets.common.progress import Progress, stage
from chemwidgets.common.reading import Entry, Reading
from chemwidgets.molecules.chemistry.conditions import Condition, Conditions
from chemwidgets.molecules.chemistry.salts import Salts
from chemwidgets.molecules.io.columns import MOLECULE, TARGET
from chemwidgets.molecules.io.labelled import Labels, dataset_of
from chemwidgets.molecules.io.row_names import Names
from chemwidgets.molecules.learners.forest import Blend
from chemwidgets.molecules.learners.gaussian_process import GaussianProcess
from chemwidgets.molecules.learners.huckel_network import HuckelNetwork
from chemwidgets.molecules.learners.intervals import Calibration
from chemwidgets.molecules.learners.probabilities import Odds
from chemwidgets.molecules.learners.recipes import Learner, Recipe
from chemwidgets.molecules.learners.trained import HeldOut, Predictor, Trained

FORMAT_VERSION = 2
MAX_BYTES = 500 * 2**20  # once unpacked
_LEARNERS: dict[str, type[Any]] = {"process": GaussianProcess, "blend": Blend, "network": HuckelNetwork}


class _Envelope(BaseModel):
    format: Literal["chemwidgets molecule model"]
    version: int
    n_models: int = 0  # of several targets, whose arrays' names then begin with their number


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
    n_structures: int = 0  # 0.1.0 did not count them
    reading: dict[str, Entry] = {}  # 0.1.0 saved none
    source: str = ""  # nor this
    salts: Salts = "keep"  # and it stripped none
    classes: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    is_log: bool = False

    def columns(self) -> Reading:
        why = "the model's file says so"
        kept = {"smiles": Entry(MOLECULE, why, stated=True), self.target: Entry(TARGET, why, self.unit, stated=True)}
        return Reading(self.reading or kept, ())


def save_models(models: Sequence[Trained], path: FilePath, *, as_several: bool = False) -> None:
    arrays = _arrays_of(models[0])
    if as_several:
        envelope = _Envelope(format="chemwidgets molecule model", version=FORMAT_VERSION, n_models=len(models))
        arrays = {f"{at}.{name}": array for at, each in enumerate(models) for name, array in _arrays_of(each).items()}
        arrays["header"] = _packed(envelope.model_dump_json())
    with atomic_write(path) as stream:
        np.savez_compressed(stream, **arrays)


def _arrays_of(model: Trained) -> dict[str, Any]:
    recipe, predictor = model.recipe, model.predictor
    if not recipe.is_named:
        raise InputError(
            "A model with your own estimator cannot be saved without pickle. Keep the code that trains it."
        )
    kind = next((name for name, cls in _LEARNERS.items() if isinstance(predictor.learner, cls)), "refit")
    facts = {**vars(model), **vars(predictor), **vars(recipe), "learner": kind, "reading": model.columns.entries}
    facts["conditions"] = tuple(map(replace, model.conditions.columns))  # copies, with nothing cached
    header = _Header(format="chemwidgets molecule model", version=FORMAT_VERSION, **facts)
    return {
        "header": _packed(header.model_dump_json()),
        "smiles": _packed("\n".join(text.strip() for text in model.smiles)),
        "values": model.values,
        "sides": model.sides,
        **dict(_flattened(model.conditions, "conditions")),
        **dict(_flattened(predictor.odds, "odds") if predictor.odds else ()),
        **dict(_flattened(predictor.calibration, "calibration")),
        **dict(_flattened(model.held_out, "held_out")),
        **dict(_flattened(predictor.learner, "learner") if kind != "refit" else ()),
    }


def read_models(source: Source, progress: Progress) -> Trained | list[Trained]:
    """The model in a file, or its several."""
    file = read_file(source, max_bytes=MAX_BYTES)
    with open_arrays(file, "a saved molecule model", MAX_BYTES) as arrays:
        envelope = _Envelope.model_validate_json(arrays["header"].tobytes())
        if envelope.version > FORMAT_VERSION:
            raise InputError(f"{file.name} was saved by a newer chemwidgets. Upgrade chemwidgets to open it.")
        if not envelope.n_models:
            return _model_from(_from_version_1(arrays) if envelope.version == 1 else arrays, file.name, progress)
        models = []
        for at in range(envelope.n_models):
            own = {name.partition(".")[2]: arrays[name] for name in arrays if name.startswith(f"{at}.")}
            part = stage(progress, at / envelope.n_models, (at + 1) / envelope.n_models)
            models.append(_model_from(own, file.name, part))
        return models


def _from_version_1(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """It kept no held-out predictions or descriptors, had one kernel fewer, and named a forest's arrays otherwise."""
    added: dict[str, Any] = {
        "calibration.scores": np.empty(0),
        "held_out.rows": np.empty(0, int),
        "held_out.predictions": np.empty(0),
        "held_out.n_structures": np.zeros(()),
    }
    added |= {"sides": np.zeros(len(arrays["values"]), np.int8), "learner.encoder.descriptor_names": np.empty(0, str)}
    for process in (name.removesuffix(".variances") for name in arrays if name.endswith(".variances")):
        own = {
            "variances": np.append(arrays[f"{process}.variances"], 0),
            "trend": np.ones(()),
            "descriptors": np.empty((len(arrays[f"{process}.weights"]), 0)),
            "descriptor_names": np.empty(0, str),
            "effects": np.zeros(1),
            "noise": np.empty(0),
        }
        added |= {f"{process}.{name}": array for name, array in own.items()}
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
    rebuilt = partial(_rebuilt, arrays=arrays, columns=header.conditions)
    sides, conditions = arrays["sides"], rebuilt(Conditions, "conditions")
    learner: Learner
    if header.learner == "refit":
        facts = Names(np.arange(1, len(values) + 1), {}), header.columns(), source, sides, header.classes
        labels = Labels(smiles, values, *facts, conditions, header.salts, header.is_log)
        data = dataset_of(labels, recipe.features, progress=stage(progress, 0, 0.5))
        learner = recipe.fit(data, progress=stage(progress, 0.5, 1))
    else:
        learner = rebuilt(_LEARNERS[header.learner], "learner")
    features, calibration = getattr(learner, "features", recipe.features), rebuilt(Calibration, "calibration")
    odds, held_out = rebuilt(Odds, "odds") if header.classes else None, rebuilt(HeldOut, "held_out")
    predictor = Predictor(
        learner, features, header.offset, header.scale, calibration, header.salts, header.classes, odds, header.is_log
    )
    # Arrays that do not fit together fail here, not in the midst of a job.
    predictor(smiles[:1], conditions.take(slice(1)))
    np.stack([values[held_out.rows], sides[held_out.rows], held_out.predictions, calibration.scores])
    about = {name: getattr(header, name) for name in ("method", "target", "unit", "n_molecules")}
    about |= {"smiles": smiles, "values": values, "sides": sides, "conditions": conditions, "columns": header.columns()}
    about["n_structures"] = header.n_structures or header.n_molecules
    left_out = pd.DataFrame(columns=["smiles", "problem"])
    return Trained(
        recipe, predictor, **about, left_out=left_out, source=source, held_out=held_out, model_file=file_name
    )


def _packed(text: str) -> Any:
    return np.frombuffer(text.encode(), np.uint8)


def _flattened(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """The arrays and numbers in nested dataclasses. The names of their fields are therefore part of the format."""
    if isinstance(value, Conditions):
        for at, cells in enumerate(value.cells):
            yield f"{name}.{at}", cells.astype(str) if cells.dtype == object else cells
    elif not is_dataclass(value):
        yield name, value
    else:
        for field in fields(value):
            yield from _flattened(getattr(value, field.name), f"{name}.{field.name}")


def _rebuilt(cls: Any, name: str, *, arrays: Mapping[str, Any], columns: tuple[Condition, ...]) -> Any:
    if cls is Conditions:
        cells = (arrays[f"{name}.{at}"] for at in range(len(columns)))
        return Conditions(columns, tuple(each.astype(object) if each.dtype.kind == "U" else each for each in cells))
    if not (isinstance(cls, type) and is_dataclass(cls)):
        return float(arrays[name]) if cls is float else arrays[name]
    hints = get_type_hints(cls).items()
    return cls(**{field: _rebuilt(hint, f"{name}.{field}", arrays=arrays, columns=columns) for field, hint in hints})
