from datetime import date, timedelta

import polars as pl

from ml.enrichment.enrich import enrich

PAYEES = {
    "WAGES": (-180_000, ["PAYROLL J MARSH", "PAYROLL K DEVI", "SUPER CLEARING HOUSE"]),
    "FUEL": (-9_000, ["AMPOL FOODARY", "SHELL ROADHOUSE", "UNITED PETROL"]),
    "RENT": (-320_000, ["HARBOUR REALTY RENT", "KEYSTONE PROPERTY RENT"]),
    "TAKINGS": (95_000, ["EFTPOS SETTLEMENT", "CASH DEPOSIT BRANCH"]),
    "LOANS": (2_500_000, ["PROSPA ADVANCE", "MOULA LOAN PROCEEDS"]),
}


def rows(*entries, customer="new", first_label=1000):
    """Enriched rows a week apart, from (description, cents) or (description, cents, category)."""
    frame = pl.DataFrame(
        [(*entry, None)[:3] for entry in entries],
        schema={"description": pl.String, "amount": pl.Int64, "category": pl.String},
        orient="row",
    )
    days = [date(2026, 1, 5) + timedelta(weeks=week) for week in range(len(frame))]
    facts = {"customer": pl.lit(customer), "industry": pl.lit("cafe"), "bank": pl.lit("ANZ")}
    return enrich(frame.with_columns(**facts, date=pl.Series(days), label_id=pl.int_range(pl.len()) + first_label))


def books():
    """Six customers with the same payees, one supplier each that nobody else has, and a few labels that disagree."""
    parts = []
    for number, supplier in enumerate(["ALDERNEY", "BRIXHAM", "CORVINA", "DUNWICH", "ESKDALE", "FALKIRK"]):
        entries = [
            (f"{payee} {month}0{number}", cents + 311 * month, category)
            for month in range(3)
            for category, (cents, payees) in PAYEES.items()
            for payee in payees
        ]
        entries += [(f"{supplier} WHOLESALE", -40_000, "STOCK")] * 2 + [("AMPOL FOODARY", -1_200, "STOCK")]
        parts.append(rows(*entries, customer=f"customer {supplier.lower()}", first_label=100 * number + 1))
    return pl.concat(parts)
