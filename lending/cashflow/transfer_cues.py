"""What the words of a transfer say about the account at its other end."""

import re
from itertools import pairwise
from typing import NamedTuple

from core.account_numbers import visible_digits

_BSB = r"(?:\d{3}[- ]?\d{3}[ /-]+)?"
_NAMED = (
    re.compile(
        r"(?<![a-z])(?:x{2,}|\*{2,}|\.{3}|ending(?: in)?|a/c|acc(?:t|ount)?(?: no)?)[ .:#-]*" + _BSB + r"(\d{3,})"
    ),
    re.compile(r"\b(?:to|from|frm)\b(?:[ :]+(?!re[fc]|inv)[a-z&/]+){0,3}?[ :]+" + _BSB + r"(\d{4,}(?:-\d+)*)\b"),
    re.compile(r"\b(?:saver|savings|optimiser|maximiser|offset|cheque acc\w*|loan)\s+" + _BSB + r"(\d{4,})\b"),
)
_CARD = re.compile(r"\b(?:card|visa|master ?card|amex|cc)\b|\b[3-5]\d{14,15}\b")
_CARD_ISSUER = re.compile(r"\bcards\b|\bamerican express\b|\bdiners\b")
_CARD_USED = re.compile(r"\bcard (?:no\.? )?[\dx*]+")
# The readers' own list may grow at any time. This one changes only with the arithmetic's version.
_CARD_REPAID = re.compile(
    r"(payment|pymt|autopay|debit received|paiement).{0,20}(thank|merci)|thank you.{0,12}payment"
    r"|^payment received\b.{0,3}$|^pagamento recebido|^ihre zahlung|^directpay ",
    re.IGNORECASE,
)
_YEAR = re.compile(r"20\d\d")
_DATE = re.compile(
    r"\b\d{1,2}[/-]\d{1,2}(?:[/-]\d{2,4})?\b|\b\d{1,2}(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w*"
)
_REFERENCE = re.compile(r"\b[a-z]{0,4}\d{5,}[a-z\d]*\b")
_WORD = re.compile(r"[a-z]{2,}")

# Words that a bank adds, or that any payment may carry. Sharing them says nothing.
_COMMON = frozenset(
    """
    acc account acct and anytime anz app aus australia authority automatic bank banking bankwest bendigo bill boq bpay
    branch business by card cash cba co commbank company cr credit date debit dep deposit direct dr drawing eft eftpos
    fast for from funds ing inter internet inv invoice limited ltd macquarie mobile nab netbank no npp of online osko
    other pay payid payment payments pty purchase receipt ref suncorp tfer tfr the to transfer trf value visa westpac
    withdrawal
    """.split()  # noqa: SIM905
)


class TransferCues(NamedTuple):
    """A row `pays_card` if it may be money sent to a card, and `repays_card` if it is worded as a card's receipt."""

    named_account: str
    is_card: bool
    pays_card: bool
    repays_card: bool
    references: frozenset[str]
    words: tuple[str, ...]


def read_cues(description: str) -> TransferCues:
    text = description.lower()
    plain = _DATE.sub(" ", _CARD_USED.sub(" ", text))
    found = (visible_digits(match[1]) for pattern in _NAMED for match in pattern.finditer(plain))
    return TransferCues(
        named_account=next((number for number in found if not _YEAR.fullmatch(number) or f"x{number}" in plain), ""),
        is_card=bool(_CARD.search(text)),
        pays_card=bool(_CARD.search(plain) or _CARD_ISSUER.search(plain)),
        repays_card=bool(_CARD_REPAID.search(text)),
        references=frozenset(_REFERENCE.findall(plain)),
        words=tuple(word for word in _WORD.findall(plain) if word not in _COMMON and word.strip("x")),
    )


def holds_name(words: tuple[str, ...], name: tuple[str, ...]) -> bool:
    """Whether `words` hold the start of `name`, which either side may have cut short."""
    if len(name) == 1:
        return len(name[0]) >= 4 and name[0] in words
    return bool(name) and any(
        first == name[0] and (second.startswith(name[1]) or name[1].startswith(second))
        for first, second in pairwise(words)
    )
