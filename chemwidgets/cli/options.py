"""Options that answer questions about a table, and errors put in the words of a command's options."""

import re
import shlex
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Annotated, Any

import typer

from chemwidgets.common.errors import InputError, NeedsChoice

# Quoted text is the user's own. Outside it: `name=`, perhaps with a value; `two_words`; or an opening "name must".
_KEYWORD = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|(?<![\w./\\-])(?:"""
    r"""(?P<given>[a-z_]+)=(?:(?P<quote>['"])(?P<value>.*?)(?P=quote)|(?![^\s,.]))"""
    r"""|(?P<bare>[a-z]+(?:_[a-z]+)+(?![\w=/\\-]|\.\w)|^[a-z]+(?= must )))"""
)


class DecimalMark(StrEnum):
    point = "."
    comma = ","


def _settle_decimal(context: typer.Context, mark: DecimalMark | None) -> DecimalMark | None:
    if mark is not None:
        from chemwidgets.common.tables.cells import decimal_in_doubt

        context.with_resource(decimal_in_doubt(str(mark)))
    return mark


DecimalOption = Annotated[
    DecimalMark | None,
    typer.Option("--decimal", callback=_settle_decimal, help="The decimal mark, where it is in doubt."),
]
"""For each command that reads a table. It acts by itself, so the command need not pass it on."""
RolesOption = Annotated[list[str] | None, typer.Option("--role", help="A column's role, as COLUMN=ROLE. Repeat it.")]
UnitsOption = Annotated[list[str] | None, typer.Option("--unit", help="A column's unit, as COLUMN=UNIT. Repeat it.")]


def by_column(settings: Iterable[str] | None, flag: str) -> dict[str, str]:
    """Read the values of a repeated option such as `--role`.

    Parameters
    ----------
    settings : iterable of str or None
        Each is COLUMN=VALUE. The column's name may hold an equals sign.
    flag : str
        The option, for the message that refuses any other form.

    Returns
    -------
    dict
        The values by column.

    Examples
    --------
    >>> by_column(["Time=min"], "--unit")
    {'Time': 'min'}
    """
    if wrong := [setting for setting in settings or () if "=" not in setting]:
        raise InputError(f"Write {flag} as COLUMN=VALUE, not {wrong[0]!r}.")
    return dict(setting.rpartition("=")[::2] for setting in settings or ())


class Wording:
    """Says what an error asks for with the options of one command.

    A keyword such as `n_components` or `roles` belongs to the option whose parameter or flag has that name, with or
    without `n_` before it and `s` after it.

    Parameters
    ----------
    parameters : iterable
        The command's parameters, as typer holds them.
    """

    def __init__(self, parameters: Iterable[Any]) -> None:
        options = [each for each in parameters if each.param_type_name == "option"]
        self._options = {_flag(each)[2:].replace("-", "_"): each for each in options}
        self._options |= {each.name: each for each in options}

    def message(self, error: InputError) -> str:
        """The error's message, with options in place of Python's keywords."""
        if isinstance(error, NeedsChoice):
            return "\n  ".join([error.question, *self._answers(error)])
        named = (self._option(word) for word in re.findall(r"(\w+)=", error.python))
        flags = " or ".join(dict.fromkeys(_flag(option) for option in named if option))
        return _KEYWORD.sub(self._as_flag, error.plain) + (f" Use {flags}." if flags else "")

    def _option(self, keyword: str) -> Any:
        names = (keyword, keyword.removeprefix("n_"), keyword.removesuffix("s"))
        return next((self._options[name] for name in names if name in self._options), None)

    def _as_flag(self, found: re.Match[str]) -> str:
        if not (option := self._option(found["given"] or found["bare"] or "")):
            return found[0]
        return _typed(option, found["value"]) if found["value"] else _flag(option)

    def _answers(self, question: NeedsChoice) -> list[str]:
        if not (option := self._option(question.option)):
            return ["No option of this command says so. Change the file so that it leaves no doubt."]
        if not question.choices:
            return [f"Give it with {_flag(option)}{question.unit and f', in {question.unit}'}."]
        return [f"{words}: {_typed(option, value)}" for words, value in question.choices.items()]


def _flag(option: Any) -> str:
    flag: str = max(option.opts, key=len)
    return flag


def _typed(option: Any, value: object) -> str:
    """An answer as it is typed. False is the option's `--no-` twin, and an empty answer is `none`."""
    flag = _flag(option)
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    if isinstance(value, Mapping):
        words = [f"{key}={'' if each is None else each}" for key, said in value.items() for each in _several(said)]
    else:
        words = [str(each) for each in _several(value)]
    if option.nargs > 1:
        return shlex.join([flag, *words])
    return " ".join(f"{flag}{'=' if word[:1] == '-' else ' '}{shlex.quote(word)}" for word in words or ["none"])


def _several(value: object) -> Iterable[object]:
    return value if isinstance(value, list | tuple) else [value]
