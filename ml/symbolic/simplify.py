"""Puts a candidate rule in its shortest form, so that equal rules look equal. Its cuts are fitted afterwards."""

from ml.symbolic.tree import CONNECTIVES, Node, is_cut

MONOTONIC = ("sqrt", "exp", "log")
COMMUTATIVE = ("+", "*", "=")


def simplify(node: Node) -> Node:
    if not node.args:
        return node
    args = tuple(map(simplify, node.args))
    if node.op in CONNECTIVES:
        return _join(node.op, args)
    if node.op in COMMUTATIVE and not any(_has_constant(operand) for operand in args):
        args = tuple(sorted(args))
    node = Node(node.op, args)
    return Node(node.op, (_strip_monotonic(args[0]), args[1])) if is_cut(node) else node


def _has_constant(node: Node) -> bool:
    return node.op == "constant" or any(map(_has_constant, node.args))


def _join(op: str, args: tuple[Node, ...]) -> Node:
    parts = {part for operand in args for part in (operand.args if operand.op == op else (operand,))}
    # `a or (a and b)` is `a`, and so is `a and (a or b)`.
    kept = sorted(part for part in parts if not (part.op in CONNECTIVES and parts.intersection(part.args)))
    return kept[0] if len(kept) == 1 else Node(op, tuple(kept))


def _strip_monotonic(term: Node) -> Node:
    """Drop the outer steps that keep the order of a term's values, since the cut's constant can absorb them."""
    if term.op in MONOTONIC:
        return _strip_monotonic(term.args[0])
    if term.op in ("+", "-", "*"):
        varying = [operand for operand in term.args if operand.op != "constant"]
        if len(varying) == 1:
            return _strip_monotonic(varying[0])
    return term
