"""Reads a rule that a person wrote. The text only ever becomes a tree; nothing in it is run."""

import math
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

from core.errors import InputError
from ml.symbolic.display import KEYWORDS, PRECEDENCE
from ml.symbolic.evaluator import plain
from ml.symbolic.tree import COMPARISONS, CONDITIONS, CONNECTIVES, FUNCTIONS, Node, apply, columns_of, constant, feature

MAX_TOKENS = 200
TOKEN = re.compile(
    r"""(?P<number>(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
      | (?P<name>[^\W\d]\w*|`(?:[^`]|``)+`)
      | (?P<text>"(?:[^"]|"")*"|'[^']*'|“[^”]*”)
      | (?P<sign>[<>!=]=|<>|\S)""",
    re.VERBOSE,
)
SPELLINGS = {"==": "=", "<>": "!=", "≥": ">=", "≤": "<=", "≠": "!=", "\N{MULTIPLICATION SIGN}": "*", "÷": "/"}


class Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str, *, numbers: Collection[str], texts: Collection[str] = ()) -> Node:
    """The condition that `text` states about the numeric columns `numbers` and the text columns `texts`."""
    reader = _FormulaParser(text, numbers, texts)
    node = reader.expression()
    reader.expect("end", "“and”, “or” or the end of the rule")
    if node.op not in CONDITIONS:
        raise InputError("A rule must compare something, as in: amount > 5000.")
    if not columns_of(node):
        raise InputError("A rule must use at least one feature.")
    return node


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    for match in TOKEN.finditer(text):
        if len(tokens) == MAX_TOKENS:
            raise InputError(f"A rule may have at most {MAX_TOKENS} names, numbers and signs. Split it in two.")
        kind, word = str(match.lastgroup), match.group()
        if kind == "sign" or word.lower() in KEYWORDS:
            kind = SPELLINGS.get(word, word.lower())
        elif kind == "text" or word.startswith("`"):
            word = word[1:-1].replace(word[0] * 2, word[0])
        tokens.append(Token(kind, word, match.start() + 1))
    return [*tokens, Token("end", "", len(text) + 1)]


class _FormulaParser:
    def __init__(self, text: str, numbers: Collection[str], texts: Collection[str]) -> None:
        self.ahead = _tokens(text)[::-1]
        self.numbers, self.texts = numbers, texts

    def accept(self, *kinds: str) -> Token | None:
        return self.ahead.pop() if self.ahead[-1].kind in kinds else None

    def expect(self, kind: str, wanted: str) -> Token:
        if token := self.accept(kind):
            return token
        found = self.ahead[-1]
        where = "the rule ends" if found.kind == "end" else f"found “{found.text}” at character {found.position}"
        raise InputError(f"Expected {wanted}, but {where}.")

    def expression(self, above: int = 0) -> Node:
        left = self.operand()
        while PRECEDENCE.get(self.ahead[-1].kind, 0) > above:
            sign = self.ahead.pop()
            left = _combine(sign, left, self.expression(PRECEDENCE[sign.kind]))
        return left

    def operand(self) -> Node:
        if self.accept("("):
            inner = self.expression()
            self.expect(")", "a closing bracket")
            return inner
        if sign := self.accept("-"):
            negated = self.operand()
            return constant(-negated.value) if negated.op == "constant" else _combine(sign, constant(0), negated)
        if number := self.accept("number"):
            value = float(number.text.replace(",", ""))
            if not math.isfinite(value):
                raise InputError(f"The number at character {number.position} is too large.")
            return constant(value)
        if function := self.accept(*FUNCTIONS):
            self.expect("(", f"an opening bracket after {function.kind}")
            inner = self.expression()
            self.expect(")", "a closing bracket")
            return _combine(function, inner)
        return self.column(self.expect("name", "a feature, a number or a bracket"))

    def column(self, token: Token) -> Node:
        known = [*self.numbers, *self.texts]
        name = token.text if token.text in known else {each.lower(): each for each in known}.get(token.text.lower())
        if name is None:
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(token.text.lower(), known, n=1))
            raise InputError(f"There is no feature called “{token.text}”.{hint}")
        sign = self.accept("is", *(("=", "!=") if name in self.texts else ()))
        if sign is None:
            if name in self.texts:
                raise InputError(f'{name} is text, so test it like this: {name} is "some text".')
            return feature(name)
        op = "is not" if sign.kind == "!=" or self.accept("not") else "is"
        if self.accept("missing"):
            return Node(f"{op} missing", name=name)
        if name not in self.texts:
            raise InputError(f"{name} is a number, so compare it with =, > or <.")
        return Node(op, name=name, text=plain(self.expect("text", "text in quotes").text))


def _combine(sign: Token, *operands: Node) -> Node:
    where = f"“{sign.text}” at character {sign.position}"
    if sign.kind in CONNECTIVES:
        if not all(operand.op in CONDITIONS for operand in operands):
            raise InputError(f"{where} needs a comparison on each side.")
        return apply(
            sign.kind, *(part for each in operands for part in (each.args if each.op == sign.kind else [each]))
        )
    if any(operand.op in CONDITIONS for operand in operands):
        advice = " Join two comparisons with “and”." if sign.kind in COMPARISONS else ""
        raise InputError(f"{where} works on numbers, not on a comparison.{advice}")
    return apply(sign.kind, *operands)
