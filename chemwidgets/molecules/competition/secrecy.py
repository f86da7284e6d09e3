"""Labels that a student could get from chemwidgets itself, and simulated labels that nobody can."""

import hashlib
import secrets
from contextlib import suppress

import numpy as np
import pandas as pd

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError
from chemwidgets.common.files import read_file
from chemwidgets.common.progress import Progress, silent
from chemwidgets.common.tables import TableSource, annotate, notes_of, read_table
from chemwidgets.molecules.chemistry.features import parse_all
from chemwidgets.molecules.examples.datasets import REAL_DATA
from chemwidgets.molecules.examples.simulation import NOTE, example, simulated_gaps
from chemwidgets.molecules.io.labelled import Dataset

SECRET_NOTE = "These molecules are generated, and their gaps are simulated with secret parameters."
_LARGEST_DOWNLOAD = 16 * 2**20
_ROWS_COMPARED, _FEWEST_COMPARED = 1_000, 20
# Correlations, so that another unit or some added noise hides nothing. DFT gaps reach 0.9 with the simulation.
_LIKE_THE_SIMULATION, _LIKE_A_DOWNLOAD = 0.97, 0.99
_NOISE = 0.04


def secret_example(count: int, *, progress: Progress = silent) -> pd.DataFrame:
    """Generated molecules whose gaps can be learnt but not computed: the seed is drawn afresh and never kept.

    The example's gap is scaled by a random effect of each kind of atom among its neighbours, of equal spread.

    Parameters
    ----------
    count : int
        How many molecules.
    progress : callable, optional
        Called with the share that is done and a message.

    Returns
    -------
    DataFrame
        `smiles`, and a simulated `gap` in eV.

    Examples
    --------
    >>> from chemwidgets.molecules import competition
    >>> competition.secret_example(5).shape
    (5, 2)
    """
    rng = np.random.default_rng(secrets.randbits(128))
    table = example(count, noise=_NOISE, seed=secrets.randbits(128), progress=progress)
    graphs = parse_all(table["smiles"].tolist(), progress=progress)[0].graphs
    kinds, kind_of_atom = np.unique(graphs.environments[1], return_inverse=True)
    effect = np.bincount(graphs.owner, rng.standard_normal(len(kinds))[kind_of_atom]) / graphs.sizes
    gaps = table["gap"].to_numpy()
    factor = np.exp((effect - effect.mean()) / (effect.std() or 1) * gaps.std() / gaps.mean())
    secret = pd.DataFrame({"smiles": table["smiles"], "gap": (gaps * factor).round(3)})
    return annotate(secret, units={"gap": "eV"}, notes=[SECRET_NOTE])


def require_secret_labels(source: TableSource, data: Dataset) -> None:
    """Refuse labels that the package can simulate or download."""
    notes = notes_of(source) if isinstance(source, pd.DataFrame) else ()
    if SECRET_NOTE in notes:
        return
    sample = data.take(np.arange(0, len(data), len(data) // _ROWS_COMPARED + 1))
    if NOTE in notes or _correlation(simulated_gaps(sample.molecules.graphs), sample.values) > _LIKE_THE_SIMULATION:
        raise _known("the simulation behind the built-in example reproduces them")
    digest = _digest(source)
    for name, remote in REAL_DATA.items():
        if digest == remote.sha256 or (remote.path.is_file() and _repeats(read_table(remote.path), sample)):
            raise _known(f"they are in the lab's download {name!r}")


def _known(reason: str) -> InputError:
    return InputError(
        f"These labels cannot be hidden from students: {reason}. Use labels of your own, or --simulated for secret "
        "ones. For a practice round, add --allow-known-labels."
    )


def _digest(source: TableSource) -> str:
    if not isinstance(source, pd.DataFrame):
        with suppress(InputError):  # larger than any download
            return hashlib.sha256(read_file(source, max_bytes=_LARGEST_DOWNLOAD).content).hexdigest()
    return ""


def _repeats(known: pd.DataFrame, sample: Dataset) -> bool:
    matched = known.drop_duplicates("smiles").set_index("smiles").reindex(sample.smiles)
    return any(
        _correlation(matched[column].to_numpy(float), sample.values) > _LIKE_A_DOWNLOAD
        for column in matched.select_dtypes("number")
    )


def _correlation(first: Floats, second: Floats) -> float:
    """Its size, over the rows that have both; 0 where they are too few or do not vary."""
    both = np.isfinite(first) & np.isfinite(second)
    if both.sum() < _FEWEST_COMPARED or not (first[both].std() and second[both].std()):
        return 0.0
    return float(abs(np.corrcoef(first[both], second[both])[0, 1]))
