"""What the owners cost the business: the drawings that they cannot stop, and who among them is on wages."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from lending.cashflow.books import DEBIT
from lending.cashflow.flows import FLOW, GAMBLING, Flow
from lending.cashflow.months import MONTH
from ml.enrichment.vocabulary import OWN_KINDS, Channel, Kind, Tag

# An owner who is paid less than this a year, in cents, cannot be living on it.
LEAST_WAGE = 20_000_00
CASH_CATEGORY = "CASH_WITHDRAWAL"

_CHANNEL, _KIND = pl.col("channel"), pl.col("kind")
_CASH = (pl.col("category") == CASH_CATEGORY) | _CHANNEL.is_in([Channel.ATM, Channel.CASH])
_TO_AN_OWNER = pl.col("tag").is_in([Tag.OWNER, Tag.OWN_TRANSFER]) | _KIND.is_in([Kind.PERSON, *OWN_KINDS])
_BILLED = _CHANNEL.is_in([Channel.DIRECT_DEBIT, Channel.BPAY]) | ((_CHANNEL != Channel.CARD) & (_KIND != ""))
_SAME_EACH_TIME = MONTH.n_unique().over("payer", "amount") >= 3
_WAGES = FLOW.eq(Flow.OPERATING) & (pl.col("category") == "WAGES")


class Owners(NamedTuple):
    """`rows` gain two columns.

    `unavoidable` is whether a row, as drawings, comes on top of a living allowance: cash, a bet, or a fixed bill such
    as rent or school fees. `wage_share` is a row's share of the pay that puts an owner on wages, or would if it were
    wages.
    """

    rows: pl.DataFrame
    without_wages: int


def find_owners(rows: pl.DataFrame, names: Sequence[str], *, days: int) -> Owners:
    """Where no owner is named there is taken to be one, who is not on wages."""
    without_wages, share = max(len(names), 1), pl.lit(0.0)
    named = pl.lit(False)
    for name in names:
        theirs = DEBIT & _mentions(name) & ~named  # One payment cannot put two owners on wages.
        named |= theirs
        for is_wages, paid in ((True, theirs & _WAGES), (False, theirs & (_WAGES | FLOW.eq(Flow.DRAWINGS)))):
            if (total := -int(rows.filter(paid)["amount"].sum())) * 365 >= LEAST_WAGE * days:
                without_wages -= is_wages
                share = share + paid * -pl.col("amount") / total
                break
    committed = _SAME_EACH_TIME & _BILLED & ~_TO_AN_OWNER & ~named
    return Owners(rows.with_columns(unavoidable=_CASH | GAMBLING | committed, wage_share=share), without_wages)


def _mentions(name: str) -> pl.Expr:
    """Whether a row has the owner's surname beside their first name or its initial, in either order."""
    words = re.findall(r"[^\W\d_]+", name.lower())
    if len(words) < 2:
        return pl.lit(False)
    given, surname = f"(?:{words[0]}|{words[0][0]})", words[-1]
    between = "".join(rf"(?:\W+(?:{word}|{word[0]}))?" for word in words[1:-1])
    pattern = rf"(?i)\b(?:{given}{between}\W+{surname}|{surname}\W+{given})\b"
    return pl.col("description").str.contains(pattern) | pl.col("counterparty").str.contains(pattern)
