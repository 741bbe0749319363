"""How many actions a reviewer who knows the right labels needs, until 99% of the money is rightly classified.

    python -m benchmarks.review CAFE_FOLDER [BIRMINGHAM_UNSEEN_FOLDER] [--customers 8] [--train-rows 40000]

An action is one accept or correction. Rows that nobody has reviewed count as the model has them. The reviewer of the
queue always takes its first group, even when it is already right, and gives the category that holds most of its money.
Rows of another category are first taken out of the group, which is counted apart. They then lead the queue, as they do
on the screen. The grouping, the classifier and the reach of a correction are the product's own, run without a database.
"""

import argparse
import statistics
from pathlib import Path

import polars as pl

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.starter import starter_rows
from transactions.formats.labelled import read_labelled
from transactions.review.row_groups import group_rows, move_to_front

GOAL, CAFE_TARGET = 0.99, 25
MONEY = pl.col("amount").abs()


class Books:
    """One customer's rows while they are reviewed. `truth` is what the reviewer knows."""

    def __init__(self, rows, model):
        self.model = model
        named = pl.col("counterparty").replace("", None)
        self.rows = rows.with_row_index("id").with_columns(
            pl.col("id").cast(pl.Int64),
            truth="category",
            counterparty_id=named.rank("dense").cast(pl.Int64),
            wording_id=pl.col("text").rank("dense").cast(pl.Int64),
            payee=pl.coalesce(named, "text"),
            predicted_id=pl.lit(""),
            confidence=0.0,
            pending=True,
        )
        self.classify(self.rows)

    def classify(self, rows):
        if self.model and len(rows):
            own = self.rows.filter(~pl.col("pending")).with_columns(label_id="id")
            said = self.model.predict(rows, own=own, history=self.rows)
            self.rows = self.rows.update(
                rows.select("id", predicted_id=said.category, confidence=said.confidence), on="id"
            )

    def label(self, rows):
        self.rows = self.rows.update(rows.select("id", predicted_id="truth", pending=False), on="id")
        self.classify(self.rows.filter(pl.col("pending"), pl.col("payee") == rows["payee"][0]))

    def share_right(self):
        return self.rows.select(MONEY.filter(pl.col("predicted_id") == pl.col("truth")).sum() / MONEY.sum()).item()


def by_queue(books):
    actions, taken_out, first = 0, 0, []
    while books.share_right() < GOAL:
        rows = books.rows.filter(pl.col("id").is_in(move_to_front(group_rows(books.rows), first)["ids"][0].to_list()))
        category = rows.group_by("truth").agg(MONEY.sum()).sort("amount", "truth")["truth"][-1]
        others = rows.filter(pl.col("truth") != category)["id"].to_list()
        books.label(rows.filter(truth=category))
        actions, taken_out, first = actions + 1, taken_out + len(others), others
    return actions, taken_out


def row_by_row(books):
    """The same model, taught by each label, with the least sure row first."""
    actions = 0
    while books.share_right() < GOAL:
        books.label(books.rows.filter("pending").sort("confidence", "id").head(1))
        actions += 1
    return actions


def by_last_choice(books):
    """No model: a choice is remembered for the payee and direction. The reviewer spends no action on a row that is
    right, and always corrects where the most money is wrong."""
    actions, dealing = 0, [pl.col("payee"), pl.col("amount") < 0]
    while books.share_right() < GOAL:
        wrong = books.rows.filter(pl.col("predicted_id") != pl.col("truth"))
        row = wrong.sort(MONEY.sum().over(*dealing, "truth"), MONEY, "id").tail(1)
        same = books.rows.filter(dealing[0] == row["payee"][0], dealing[1] == (row["amount"][0] < 0), pl.col("pending"))
        books.rows = books.rows.update(same.select("id", predicted_id=pl.lit(row["truth"][0])), on="id")
        books.label(row)
        actions += 1
    return actions


def play(name, rows, model):
    books = Books(rows, model)
    unreviewed = books.share_right()
    actions, taken_out = by_queue(books)
    counts = actions, taken_out, by_last_choice(Books(rows, None)), row_by_row(Books(rows, model))
    print(f"{name[:24]:24} {len(rows):6,} {unreviewed:10.1%}", *(f"{count:11,}" for count in counts), flush=True)
    return counts


def prepared(rows):
    return enrich(rows.with_columns(pl.col("industry", "bank").fill_null(""), pl.col("currency").fill_null("AUD")))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cafe", type=Path)
    parser.add_argument("birmingham", type=Path, nargs="?")
    parser.add_argument("--customers", type=int, default=8, help="Drawn at random from those with 100 to 600 rows.")
    parser.add_argument("--train-rows", type=int, default=40_000)
    asked = parser.parse_args()
    headings = ("queue", "taken out", "last choice", "row by row")
    print(f"{'':24} {'rows':>6} {'at first':>10}", *(f"{heading:>11}" for heading in headings))

    starter = Classifier.fit(starter_rows(), directions={each.code: each.direction for each in DEFAULT_CATEGORIES})
    cafe = read_labelled((asked.cafe / "labels.csv").read_bytes()).with_columns(customer=pl.lit("cafe"))
    actions, *_ = play("cafe, starter model", prepared(cafe), starter)
    print(f"The cafe takes {actions} actions. The target is at most {CAFE_TARGET}.")

    if asked.birmingham:
        train, test = (read_labelled((asked.birmingham / f"{part}.csv.gz").read_bytes()) for part in ("train", "test"))
        model = Classifier.fit(prepared(train.sample(min(asked.train_rows, len(train)), seed=0)))
        sizes = test["customer"].value_counts().filter(pl.col("count").is_between(100, 600)).sort("customer")
        chosen = sizes["customer"].sample(min(asked.customers, len(sizes)), seed=0)
        played = [play(customer, prepared(test.filter(customer=customer)), model) for customer in chosen]
        print(f"{'median':42}", *(f"{statistics.median(counts):11,.1f}" for counts in zip(*played, strict=True)))


if __name__ == "__main__":
    main()
