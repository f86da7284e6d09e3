"""Linear constraints on the factors, written in their own units: 'time + 2*temp <= 200'."""

import ast
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from chemwidgets.common.arrays import Floats
from chemwidgets.common.errors import InputError, listing
from chemwidgets.common.tables import split_unit
from chemwidgets.doe.space.factors import Space

_LONGEST = 300


def parse_constraints(texts: str | Sequence[str], space: Space) -> tuple[Floats, Floats]:
    """Rows A and limits b such that a coded point is allowed if A·point ≤ b. Each row has length 1."""
    rows = [row for text in ([texts] if isinstance(texts, str) else texts) for row in _parse(text, space)]
    natural = np.array(rows).reshape(-1, len(space.factors) + 1)
    coded = natural[:, :-1] * space.scales
    lengths = np.linalg.norm(coded, axis=1)
    return coded / lengths[:, None], -(natural[:, -1] + natural[:, :-1] @ space.centres) / lengths


def _parse(text: str, space: Space) -> list[Floats]:
    """Each inequality as the weights of the factors and a constant, whose sum is at most 0."""
    numeric = {space.names[index]: index for index in space.of_kind("numeric", "component")}
    spellings = {split_unit(name)[0] or name: index for name, index in numeric.items()} | numeric  # unit or none
    names = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    try:
        # Only parsed, never run. The names become placeholders first, as they need not be identifiers.
        source = re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda match: f"_{spellings[match[0]]}", text)
        source = " ".join(source.replace("≤", "<=").replace("≥", ">=").replace("−", "-").split())
        comparison = ast.parse(source, mode="eval").body if len(text) <= _LONGEST else None
        if not isinstance(comparison, ast.Compare):
            raise ValueError
        with np.errstate(all="raise"):
            sides = [_linear(side, space) for side in (comparison.left, *comparison.comparators)]
        signs = [{ast.LtE: 1, ast.Lt: 1, ast.GtE: -1, ast.Gt: -1}[type(operator)] for operator in comparison.ops]
        rows = [sign * (left - right) for sign, (left, right) in zip(signs, pairwise(sides), strict=True)]
        if all(row[:-1].any() and np.isfinite(row).all() for row in rows):
            return list(rows)
        raise ValueError
    except (SyntaxError, ValueError, LookupError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"Cannot read the constraint {text[:80]!r}. Write a sum of {listing(map(repr, numeric))}, each times a "
            "number, with <= or >=, as in 'a + 2*b <= 100'."
        ) from error


def _linear(node: ast.expr, space: Space) -> Floats:
    unit = np.eye(len(space.factors) + 1)
    match node:
        case ast.Constant(value=int() | float() as value):
            return np.asarray(unit[-1] * float(value))
        case ast.Name(id=name) if re.fullmatch(r"_\d+", name):
            return np.asarray(unit[:-1][int(name[1:])])
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
            return _linear(node.operand, space) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(op=operator):
            left, right = _linear(node.left, space), _linear(node.right, space)
            match operator, left[:-1].any(), right[:-1].any():
                case ast.Add(), _, _:
                    return left + right
                case ast.Sub(), _, _:
                    return left - right
                case ast.Div(), _, np.False_:
                    return np.asarray(left / right[-1])
                case ast.Mult(), _, np.False_:
                    return np.asarray(left * right[-1])
                case ast.Mult(), np.False_, _:
                    return np.asarray(right * left[-1])
    raise ValueError("not linear")
