"""A rule as plain data: a tree of conditions over arithmetic terms, and a threshold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from core.errors import InputError

CONNECTIVES = ("and", "or")
COMPARISONS = (">", ">=", "<", "<=", "=", "!=")
INDICATORS = ("is", "is not", "is missing", "is not missing")
ARITHMETIC = ("+", "-", "*", "/")
SINUSOIDS = ("sin", "cos")
FUNCTIONS = ("square", "sqrt", "exp", "log", *SINUSOIDS)
CONDITIONS = frozenset(CONNECTIVES + COMPARISONS + INDICATORS)

COSTS = {
    **dict.fromkeys(("feature", "constant", "+", "-", "*", *CONDITIONS), 1),
    **dict.fromkeys(("/", "square"), 2),
    **dict.fromkeys(SINUSOIDS, 3),
    **dict.fromkeys(("exp", "log", "sqrt"), 4),
}
DEFAULT_THRESHOLD = 0.5

Path = tuple[int, ...]


class Node(NamedTuple):
    """An operator with its operands. A feature or an indicator has a `name`; a constant has a `value`."""

    op: str
    args: tuple["Node", ...] = ()
    name: str = ""
    text: str = ""
    value: float = 0.0


def feature(name: str) -> Node:
    return Node("feature", name=name)


def constant(value: float) -> Node:
    return Node("constant", value=float(value))


def apply(op: str, *args: Node) -> Node:
    return Node(op, args)


def complexity(node: Node) -> int:
    own = len(node.args) - 1 if node.op in CONNECTIVES else COSTS[node.op]
    return own + sum(map(complexity, node.args))


def walk(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Every node in prefix order, with the operand positions that lead to it."""
    yield path, node
    for position, operand in enumerate(node.args):
        yield from walk(operand, (*path, position))


def clauses(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """The comparisons and indicators that a rule's `and` and `or` join."""
    if node.op in CONNECTIVES:
        for position, operand in enumerate(node.args):
            yield from clauses(operand, (*path, position))
    else:
        yield path, node


def replace(node: Node, path: Path, new: Node) -> Node:
    if not path:
        return new
    position = path[0]
    return Node(
        node.op, (*node.args[:position], replace(node.args[position], path[1:], new), *node.args[position + 1 :])
    )


def columns_of(node: Node) -> list[str]:
    return list(dict.fromkeys(part.name for _, part in walk(node) if part.name))


def is_cut(node: Node) -> bool:
    """Whether this compares a term with a constant that fitting may move."""
    return node.op in (">", "<") and node.args[1].op == "constant"


def against_constant(comparison: Node) -> Node:
    """The same inequality with a constant on its right."""
    left, right = comparison.args
    if right.op == "constant":
        return comparison
    if left.op == "constant":
        return apply(comparison.op.translate(str.maketrans("<>", "><")), right, left)
    return apply(comparison.op, apply("-", left, right), constant(0))


@dataclass(frozen=True)
class SymbolicRule:
    """Flags a row when the sigmoid of its margin passes `threshold`. At 0.5 that is the condition as written."""

    condition: Node
    threshold: float = DEFAULT_THRESHOLD

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise InputError("A rule's threshold must be between 0 and 1.")

    @property
    def complexity(self) -> int:
        return complexity(self.condition)

    def in_effect(self) -> Node:
        """The plain condition that the threshold amounts to: each inequality made stricter or looser by one margin."""
        if self.threshold == DEFAULT_THRESHOLD:
            return self.condition
        margin, moved = math.log(self.threshold / (1 - self.threshold)), self.condition
        for path, part in clauses(self.condition):
            if part.op[0] in "<>":
                plain = against_constant(part)
                term, limit = plain.args
                stretched = math.asinh(limit.value) + (margin if plain.op[0] == ">" else -margin)
                value = math.sinh(min(max(stretched, -700), 700))
                moved = replace(moved, path, apply(plain.op, term, constant(float(f"{value:.4g}"))))
        return moved

    def to_data(self) -> dict[str, Any]:
        return {"condition": _to_data(self.condition), "threshold": self.threshold}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(_from_data(data["condition"]), data["threshold"])


def _to_data(node: Node) -> dict[str, Any]:
    fields = {**node._asdict(), "args": [_to_data(operand) for operand in node.args]}
    return {key: value for key, value in fields.items() if value}


def _from_data(data: dict[str, Any]) -> Node:
    node = Node(**{**data, "args": tuple(map(_from_data, data.get("args", ())))})
    if node.op not in COSTS or not math.isfinite(node.value):
        raise InputError("This stored rule is damaged.")
    return node
