"""Write the starter's rows afresh, after a change to the simulator, enrichment or behaviour.

python -m ml.starter.build [--released]

Give `--released` if the rows being replaced were part of a release, so that stored models keep their examples.
"""

import argparse
import zlib
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from ml.behaviour.facts import FACTS, with_behaviour
from ml.enrichment.enrich import enrich
from ml.enrichment.lists import Lists, default_lists
from ml.simulator.business import Business
from ml.simulator.simulate import Simulation, simulate
from ml.starter import EARLIER_ROWS, EXAMPLE_COLUMNS, ROWS

BUSINESSES, SAMPLE_SIZE, SEED, END = 1500, 60_000, 1, date(2026, 6, 30)
MISLEADING_TRADES, EXTRA_BUSINESSES = ("Construction",), 90
# A row's chance of being sampled has these powers of its series' length, its money and the frequency of its flow.
REPEATS_POWER, MONEY_POWER, FLOW_POWER = -0.5, 0.45, -0.35
WITHOUT_BEHAVIOUR, CUT_WIDTH = 0.15, 24
COLUMNS = (
    *("customer", "industry", "bank", "date", "amount", "description"),
    *("counterparty", "kind", "channel", "tag", "recurrence", "behaviour", "category"),
)


def simulate_businesses() -> Simulation:
    """Every trade, and more of those whose income looks most like something else."""
    parts = [simulate(customers=BUSINESSES, seed=SEED, end=END)]
    parts += [
        simulate(customers=EXTRA_BUSINESSES, seed=seed, end=END, industry=trade)
        for seed, trade in enumerate(MISLEADING_TRADES, SEED + 1)
    ]
    businesses: dict[str, Business] = {}
    frames = []
    for part in parts:
        frames.append(part.rows.filter(~pl.col("customer").is_in(list(businesses))))
        businesses |= {one.customer: one for one in part.businesses if one.customer not in businesses}
    return replace(parts[0], rows=pl.concat(frames), businesses=list(businesses.values()))


def as_imported(simulation: Simulation) -> pl.DataFrame:
    """Enrich the rows and find their behaviour, with some of what a lender may not have taken away."""
    names = pl.DataFrame(
        {
            "customer": business.customer,
            "own_names": business.own_names,
            "owners": business.owners,
            "own_accounts": [account.number for account in business.accounts if account.supplied],
        }
        for business in simulation.businesses
    ).with_row_index("number")
    rows = simulation.rows.drop("account_type").join(names, on="customer", maintain_order="left")

    def one_in(count: int, which: int = 0) -> pl.Expr:
        return pl.col("number") % count == which

    age = (END - pl.col("date")).dt.total_days()
    rows = rows.filter(~one_in(7) | (age < 91), ~one_in(7, 1) | (age < 182)).with_columns(
        pl.when(~one_in(6)).then(pl.col("own_names", "owners")),
        pl.when(~one_in(4)).then("account_name"),
        pl.when(one_in(9)).then(pl.col("description").str.head(CUT_WIDTH)).otherwise("description"),
        customer=pl.format("simulated {}", "number"),
    )
    short_lists = Lists(default_lists().entries[::3])
    parts = enrich(rows.filter(~one_in(5))), enrich(rows.filter(one_in(5)), lists=short_lists)
    return pl.concat(map(with_behaviour, parts)).sort("number", maintain_order=True)


def sample(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """A statement repeats a few small relationships hundreds of times, so rare and large rows are preferred."""
    size, chance = pl.col("amount").abs() + 1, pl.col("chance")
    repeats = pl.len().over("customer", "party", "flow")
    rows = rows.with_columns(chance=repeats**REPEATS_POWER * (size / size.sum().over("customer")) ** MONEY_POWER)
    chances = rows.select(chance * chance.sum().over("flow") ** FLOW_POWER).to_series().to_numpy()
    chosen = rows[np.sort(np.argsort(random.exponential(size=len(rows)) / chances)[:SAMPLE_SIZE])]
    rounded = (pl.field(field.name).round_sig_figs(3) for field in FACTS.fields if field.dtype == pl.Float32)
    known = pl.Series(random.random(len(chosen)) >= WITHOUT_BEHAVIOUR)
    return chosen.with_columns(behaviour=pl.when(known).then(pl.col("behaviour").struct.with_fields(*rounded)))


def with_label_ids(rows: pl.DataFrame, *, first: int) -> pl.DataFrame:
    """An id holds a check of its text, so that an example is never shown with another row's words."""
    check = pl.Series([zlib.crc32(text.encode()) for text in rows["description"]], dtype=pl.Int64)
    return rows.with_columns(label_id=-1 - ((first + pl.int_range(pl.len())) * 2**32 + check))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--released", action="store_true")
    earlier = pl.read_parquet(EARLIER_ROWS)
    if parser.parse_args().released:
        earlier = pl.concat([earlier, pl.read_parquet(ROWS).select(EXAMPLE_COLUMNS)])
        earlier.write_parquet(EARLIER_ROWS, compression_level=19)
    rows = sample(as_imported(simulate_businesses()), np.random.default_rng(SEED))
    with_label_ids(rows.select(COLUMNS), first=len(earlier)).write_parquet(ROWS, compression_level=19)


if __name__ == "__main__":
    main()
