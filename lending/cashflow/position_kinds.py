"""What kind of finance a position is, which decides whether it counts as stacking."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import polars as pl

from lending.cashflow.debt_positions import Position, PositionKind
from lending.cashflow.flows import among
from ml.behaviour.cadences import MONTHLY
from ml.enrichment.datafiles import read_data
from ml.enrichment.text import normalise_name
from ml.enrichment.vocabulary import Kind

# A monthly loan that was advanced before the statements, and is repaid for this many days of them, is not a short one.
# Nor is one that is repaid less often.
DAYS_OF_A_LONG_LOAN = 330
_LISTED_GROUPS = {
    "business": PositionKind.UNSECURED,
    "advance": PositionKind.ADVANCE,
    "invoice": PositionKind.INVOICE,
    "asset": PositionKind.EQUIPMENT,
}
_WORDING = {
    PositionKind.PROPERTY: r"mortgage|home ?loan|housing loan|property|land loan|farm loan",
    PositionKind.VEHICLE: r"vehicle|truck|trailer|auto(?! ?(?:pay|debit|sweep))|motors?|car|ute|van|fleet|boat",
    PositionKind.EQUIPMENT: r"equip\w*|asset fin\w*|(?:fin)?leas(?:e|in|ing)|chattel|hire purchase|machinery|tractor",
}


def with_kinds(positions: list[Position], rows: pl.DataFrame, stated: Mapping[str, str]) -> list[Position]:
    """`stated` gives lenders' kinds where an analyst has corrected them, or a decision has frozen them."""
    return [
        replace(one, kind=PositionKind(stated.get(one.lender) or _guess_kind(one, rows.filter(among(one.rows)))))
        for one in positions
    ]


def _guess_kind(position: Position, rows: pl.DataFrame) -> PositionKind:
    """A loan with no sign of security or length is taken for a short unsecured one."""
    if position.is_collector:
        return PositionKind.COLLECTION
    if position.is_invoice_finance:
        return PositionKind.INVOICE
    listed = _listed_kinds().get(position.lender)
    if listed in (PositionKind.UNSECURED, PositionKind.ADVANCE) or rows["kind"].eq(Kind.PAYDAY_LENDER).any():
        return listed or PositionKind.UNSECURED
    wording = " ".join([position.lender, *rows["description"].tail(3)])
    for kind, words in _WORDING.items():
        if re.search(rf"\b(?:{words})\b", wording, re.IGNORECASE):
            return kind
    days = rows.select((pl.col("date").max() - pl.col("date").min()).dt.total_days()).item()
    wait = min((instalment.cadence.days for instalment in position.instalments), default=MONTHLY.days)
    is_long = wait > MONTHLY.days or (wait == MONTHLY.days and not position.advance and days >= DAYS_OF_A_LONG_LOAN)
    return listed or (PositionKind.LONG_TERM if is_long else PositionKind.UNSECURED)


@cache
def _listed_kinds() -> dict[str, PositionKind]:
    """The kind that each known lender deals in, by its counterparty's key."""
    lenders = read_data("names")[Kind.LENDER]
    names = [(one.split("|")[0].lstrip("="), kind) for group, kind in _LISTED_GROUPS.items() for one in lenders[group]]
    keys = pl.DataFrame({"name": [name for name, _ in names]}).select(normalise_name(pl.col("name"))).to_series()
    return {key: kind for key, (_, kind) in zip(keys, names, strict=True)}
