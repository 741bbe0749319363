"""Finding an account number, a currency or a balance in the title and summary lines around a table."""

import re

from transactions.formats.amounts import DecimalMark, is_amount, parse_amount
from transactions.formats.tabular.headings import currency_in

_ACCOUNT_TITLE = re.compile(
    r"(?i)\b(?:account|acct|konto|iban|compte|rekening|cuenta)(?:[a-z #.°]{0,24})[:#]?[^\d|]{0,40}\|?[^\d|]{0,40}?"
    r"\b((?:[A-Z]{2}\d\d ?[A-Z]{0,4} ?)?\d[\d -]{4,30}\d)\b(?![./,]\d)"
)
_CURRENCY_TITLE = re.compile(
    r"(?i:currency|w.e?hrung|devise|tenu en|bewertet in|munt|moneda|waluta|account (?:number|no)|balance|saldo|solde)"
    r"[^|]{0,24}?(?:\|[^|]{0,30})??[\s:|(]+([A-Z]{3}|euros?)(?![\w.])"
)


def account_in(texts: list[str]) -> str | None:
    found = _ACCOUNT_TITLE.search("|".join(texts)[:300])
    return found[1] if found else None


def currency_named_in(texts: list[str]) -> str | None:
    found = _CURRENCY_TITLE.search("|".join(texts)[:300])
    return currency_in(found[1]) if found else None


def balance_in(texts: list[str], column: int | None, mark: DecimalMark) -> int | None:
    """The figure in the balance column, or else the line's last."""
    figures = [text for text in texts if is_amount(text)]
    if column is not None and is_amount(texts[column]):
        figures = [texts[column]]
    return parse_amount(figures[-1], mark) if figures else None
