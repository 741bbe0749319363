"""Runs rules on whole columns at once.

Arithmetic follows IEEE 754. Overflow, and a non-zero number over zero, give an infinity that compares as you would
expect. 0/0 and the root or logarithm of a negative number are missing, and a comparison with a missing value is false.
"""

from collections.abc import Callable
from functools import cache, lru_cache, reduce
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from core.errors import InputError
from ml.symbolic.tree import CONNECTIVES, INDICATORS, Node, SymbolicRule, against_constant

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# Wide enough for the rounding in 0.1 + 0.2, and narrow enough to tell a billion dollars from a cent more.
ROUNDING = 1e-13


def _equal(left: Floats, right: Floats) -> Flags:
    equal: Flags = (np.abs(left - right) / np.maximum(np.abs(right), 1) <= ROUNDING) | (left == right)
    return equal


OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "square": np.square,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
}
TESTS: dict[str, Callable[[Floats, Floats], Flags]] = {
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "=": _equal,
    "!=": lambda left, right: ~(_equal(left, right) | np.isnan(left) | np.isnan(right)),
}


def plain(text: str) -> str:
    """A value as `as_text` would leave it."""
    return normalize("NFC", text.strip().lower())


def as_text(column: pl.Series) -> pl.Series:
    """A column as indicators see it: trimmed, in lower case, with blanks missing and booleans as yes or no."""
    if column.dtype == pl.Boolean:
        return column.replace_strict({True: "yes", False: "no"}, default=None, return_dtype=pl.String)
    text = column.cast(pl.String)
    spellings = text.unique().drop_nulls()
    plain = spellings.str.strip_chars().str.to_lowercase().str.normalize("NFC").replace("", None)
    return text if plain.equals(spellings) else text.replace(spellings, plain)


class Evaluator:
    """Evaluates expression trees on one table, returning arrays of shape (n_rows,).

    The latest `cache_size` results are kept, since candidate rules share subtrees.
    """

    def __init__(self, table: pl.DataFrame, *, cache_size: int = 0) -> None:
        self.table = table
        self.values = lru_cache(cache_size)(self._values)
        self.truth = lru_cache(cache_size)(self._truth)
        self._numbers = cache(lambda name: self._column(name).cast(pl.Float64, strict=False).to_numpy())
        self._text = cache(lambda name: as_text(self._column(name)))

    def flags(self, rule: SymbolicRule) -> Flags:
        return self.truth(rule.in_effect())

    def scores(self, rule: SymbolicRule) -> Floats:
        """The sigmoid of each row's margin, which is what the rule's threshold applies to."""
        return np.exp(-np.logaddexp(0, -self.margin(rule.condition)))

    def margin(self, node: Node) -> Floats:
        """Each row's signed distance from the decision boundary: the minimum over an `and`, the maximum over an `or`.

        Distances are taken between inverse hyperbolic sines, so that they are ratios for large numbers and differences
        near zero. Equalities and indicators have a margin of plus or minus infinity.
        """
        if node.op in CONNECTIVES:
            return reduce(np.minimum if node.op == "and" else np.maximum, map(self.margin, node.args))
        if node.op in (*INDICATORS, "=", "!="):
            return np.where(self.truth(node), np.inf, -np.inf)
        node = against_constant(node)
        left, right = (np.arcsinh(self._operand(operand)) for operand in node.args)
        with np.errstate(invalid="ignore"):
            distance = left - right if node.op.startswith(">") else right - left
        return np.where(np.isnan(distance), -np.inf, distance)

    def _column(self, name: str) -> pl.Series:
        if name not in self.table.columns:
            raise InputError(f"The rule uses the column “{name}”, which the table does not have.")
        return self.table[name]

    def _operand(self, node: Node) -> Floats:
        return np.array(node.value) if node.op == "constant" else self.values(node)

    def _values(self, node: Node) -> Floats:
        if node.op == "feature":
            return self._numbers(node.name)
        if node.op == "constant":
            return np.full(self.table.height, node.value)
        with np.errstate(all="ignore"):
            result: Floats = OPERATORS[node.op](self.values(node.args[0]), *map(self._operand, node.args[1:]))
        return result

    def _truth(self, node: Node) -> Flags:
        if node.op in CONNECTIVES:
            return reduce(np.logical_and if node.op == "and" else np.logical_or, map(self.truth, node.args))
        if node.op in ("is", "is not"):
            matches = self._text(node.name).eq_missing(node.text).to_numpy()
            return matches if node.op == "is" else ~matches
        if node.op in INDICATORS:
            numeric = self._column(node.name).dtype.is_numeric()
            missing = np.isnan(self._numbers(node.name)) if numeric else self._text(node.name).is_null().to_numpy()
            return missing if node.op == "is missing" else ~missing
        with np.errstate(all="ignore"):
            return TESTS[node.op](self.values(node.args[0]), self._operand(node.args[1]))
