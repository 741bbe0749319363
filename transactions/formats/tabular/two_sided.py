"""Histories of transfers that give each one's source and target, as Wise's does, in place of one amount.

The account is the source of money out and the target of money in. A conversion between two of its currencies is both.
"""

from dataclasses import replace

import polars as pl

from core.text import fold_words
from transactions.formats.phrases import directions_of
from transactions.formats.tabular.grid import cell
from transactions.formats.tabular.headings import parse_heading
from transactions.formats.tabular.table import Table

_CONVERSIONS = ("neutral", "conversion")
_COLUMNS = {
    "date": "Date",
    "description": "Counterparty",
    "description_2": "Reference",
    "debit": "Money out",
    "credit": "Money in",
    "fee": "Fee",
    "currency": "Currency",
    "status": "Status",
    "bank_id": "ID",
}


def one_sided(table: Table) -> Table | None:
    """The table as the account's own statement would have it, or None if it has no source and target columns."""
    places = {fold_words(name).removesuffix(" after fees"): at for at, name in enumerate(table.headers)}
    dates = sorted((ranks["date"], at) for at, name in enumerate(table.headers) if "date" in (ranks := _ranks(name)))
    if not dates or not {"direction", "source amount", "target amount"} <= places.keys():
        return None
    nothing = pl.lit(None, pl.String)

    def column(name: str) -> pl.Expr:
        return cell(places[name]) if name in places else nothing

    def side(own: str, other: str, **money: pl.Expr) -> list[pl.Expr]:
        cells = {
            "date": cell(dates[0][1]),
            "description": column(f"{other} name"),
            "description_2": column("reference"),
            "currency": column(f"{own} currency"),
            "status": column("status"),
            "bank_id": column("id"),
            **money,
        }
        return [pl.col("line"), *(cells.get(field, nothing).alias(str(at)) for at, field in enumerate(_COLUMNS))]

    direction = column("direction")
    known = directions_of(table.body.select(direction).to_series().drop_nulls().unique())
    goes_out, comes_in = (
        direction.is_in([mark for mark, way in known.items() if way == sign or fold_words(mark) in _CONVERSIONS])
        for sign in (-1, 1)
    )
    is_net = fold_words(table.headers[places["source amount"]]).endswith("after fees")
    paid = side(
        "source", "target", debit=column("source amount"), fee=column("source fee amount") if is_net else nothing
    )
    sides = [
        table.body.filter(goes_out).select(paid),
        table.body.filter(comes_in).select(side("target", "source", credit=column("target amount"))),
        # With no amount, a line of no known direction is reported, and not lost.
        table.body.filter(~(goes_out | comes_in).fill_null(False)).select(side("source", "target")),
    ]
    body = pl.concat(sides).sort("line", maintain_order=True)
    mapping = {field: at for at, field in enumerate(_COLUMNS)}
    return replace(table, headers=list(_COLUMNS.values()), body=body, mapping=mapping)


def _ranks(name: str) -> dict[str, int]:
    return parse_heading(name).ranks
