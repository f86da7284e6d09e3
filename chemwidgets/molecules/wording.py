"""Words that results, figures and the lab share."""

from chemwidgets.common.formatting import figures
from chemwidgets.common.tables import split_unit


def amount(value: float | str, unit: str) -> str:
    """A value to three figures, or a bound or a class as it is, with its unit if it has one."""
    return f"{value if isinstance(value, str) else figures(value)} {unit}".strip()


def bare(target: str, unit: str) -> str:
    """A heading for a sentence in which its unit follows: 'Gap' for 'Gap (eV)'."""
    name, own = split_unit(target)
    return name if own and own == unit else target


def capitalised(name: str) -> str:
    """A row's name for the start of a title. A heading of the user's keeps its case."""
    return f"R{name[1:]}" if name.startswith("row ") else name


def counted(count: int, one: str, many: str) -> str:
    """A count with the words that agree with it, as in '1 row is' and '2 rows are'."""
    return f"{count:,} {one if count == 1 else many}"


def measurements(n_rows: int, n_structures: float) -> str:
    """'30 molecules', or '60 measurements of 30 molecules' where repeats, salts or conditions share a structure."""
    molecules = counted(int(n_structures), "molecule", "molecules")
    return molecules if n_rows == n_structures else f"{n_rows:,} measurements of {molecules}"


def on_scale(method: str, is_log: bool | None) -> str:
    return f"{method}, on a logarithmic scale" if is_log else method


def error_in_words(rmse: float, unit: str, r2: float, *, is_log: bool) -> str:
    return f"RMSE {amount(rmse, unit)}, R²{' of the logarithm' * is_log} {figures(r2)}"
