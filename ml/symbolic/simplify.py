"""Puts a candidate rule in its shortest form, so that equal rules look equal. Its cuts are fitted afterwards."""

from ml.symbolic.tree import JOINS, Node, is_cut

RISING = ("sqrt", "exp", "log")
COMMUTATIVE = ("+", "*", "=")


def simplify(node: Node) -> Node:
    if not node.args:
        return node
    args = tuple(map(simplify, node.args))
    if node.op in JOINS:
        return _join(node.op, args)
    if node.op in COMMUTATIVE and not any(_has_constant(operand) for operand in args):
        args = tuple(sorted(args))
    node = Node(node.op, args)
    return Node(node.op, (_bare(args[0]), args[1])) if is_cut(node) else node


def _has_constant(node: Node) -> bool:
    return node.op == "constant" or any(map(_has_constant, node.args))


def _join(op: str, args: tuple[Node, ...]) -> Node:
    parts = {part for operand in args for part in (operand.args if operand.op == op else (operand,))}
    # `a or (a and b)` is `a`, and so is `a and (a or b)`.
    kept = sorted(part for part in parts if not (part.op in JOINS and parts.intersection(part.args)))
    return kept[0] if len(kept) == 1 else Node(op, tuple(kept))


def _bare(term: Node) -> Node:
    """Drop the outer steps that keep the order of a term's values, since the cut's constant can absorb them."""
    if term.op in RISING:
        return _bare(term.args[0])
    if term.op in ("+", "-", "*"):
        varying = [operand for operand in term.args if operand.op != "constant"]
        if len(varying) == 1:
            return _bare(varying[0])
    return term
