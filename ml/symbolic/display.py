"""Formatting a rule: as a formula that `parse` accepts, as a sentence, or with one row's values."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from ml.symbolic.evaluator import Evaluator, as_text
from ml.symbolic.tree import COMPARISONS, CONNECTIVES, FUNCTIONS, INDICATORS, Node, clauses, columns_of

KEYWORDS = frozenset({*CONNECTIVES, *FUNCTIONS, "is", "not", "missing"})
PRECEDENCE = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "/": 5}
WORDS = {
    ">": "is above",
    ">=": "is at least",
    "<": "is below",
    "<=": "is at most",
    "=": "equals",
    "!=": "differs from",
    "+": "plus",
    "-": "minus",
    "*": "times",
    "/": "divided by",
    "square": "the square of",
    "sqrt": "the square root of",
    "exp": "the exponential of",
    "log": "the logarithm of",
    "sin": "the sine of",
    "cos": "the cosine of",
}


class ConditionResult(NamedTuple):
    """One of a rule's conditions, a row's values for it, and whether the row met it."""

    words: str
    values: str
    met: bool


def formula(node: Node) -> str:
    return _render(node, name=_quoted_name, number=_exact, words={})


def in_words(node: Node, labels: Mapping[str, str] | None = None) -> str:
    """The rule as a clause of plain English, calling each column by its label where it has one."""
    names = labels or {}
    return _render(node, name=lambda name: names.get(name, name.replace("_", " ")), number=_grouped, words=WORDS)


def with_values(node: Node, row: pl.DataFrame) -> str:
    """The formula with the values of a one-row table beside their names."""
    return _render(node, name=lambda name: f"{_quoted_name(name)} [{_value(row[name])}]", number=_grouped, words={})


def checks(node: Node, row: pl.DataFrame, labels: Mapping[str, str] | None = None) -> list[ConditionResult]:
    truth = Evaluator(row).truth
    return [
        ConditionResult(
            in_words(part, labels), " and ".join(_value(row[name]) for name in columns_of(part)), bool(truth(part)[0])
        )
        for _, part in clauses(node)
    ]


def _value(cell: pl.Series) -> str:
    value = cell.cast(pl.Float64).fill_nan(None).item() if cell.dtype.is_numeric() else as_text(cell).item()
    return _grouped(round(value, 2 if abs(value) > 10 else 4)) if isinstance(value, float) else value or "missing"


def _render(node: Node, *, name: Callable[[str], str], number: Callable[[float], str], words: Mapping[str, str]) -> str:
    def operand(part: Node, *, below: int) -> str:
        # An `and` inside an `or` needs no brackets, but few readers are sure of that.
        bracketed = part.op in CONNECTIVES or PRECEDENCE.get(part.op, 9) < below
        return f"({render(part)})" if bracketed else render(part)

    def render(part: Node) -> str:
        if part.op == "feature":
            return name(part.name)
        if part.op == "constant":
            return number(part.value)
        if part.op in INDICATORS:
            value = part.text.replace("_", " ") if words else part.text.replace('"', '""')
            text = "" if part.op.endswith("missing") else f' "{value}"'
            return f"{name(part.name)} {part.op}{text}"
        if part.op in FUNCTIONS:
            inner = part.args[0]
            return f"{words[part.op]} {operand(inner, below=9)}" if words else f"{part.op}({render(inner)})"
        rank = PRECEDENCE[part.op]
        operands = [operand(each, below=rank + (position > 0)) for position, each in enumerate(part.args)]
        if words and len(operands) > 2:
            return f"{', '.join(operands[:-1])}, {part.op} {operands[-1]}"
        return f" {words.get(part.op, part.op)} ".join(operands)

    return render(node)


def _quoted_name(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in KEYWORDS
    return name if plain else "`{}`".format(name.replace("`", "``"))


def _exact(value: float) -> str:
    return np.format_float_positional(value, trim="-") if 1e-6 < abs(value) < 1e15 else repr(value).removesuffix(".0")


def _grouped(value: float) -> str:
    return f"{value:,.12g}"
