"""Building the review queue. It reads one customer's rows, so its cost does not grow with the install."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import polars as pl
from django.contrib.auth.models import User
from django.db.models import QuerySet

from core.db import bulk
from transactions.ledger.models import Category, Customer, Transaction
from transactions.ledger.progress import ReviewProgress
from transactions.review import row_groups
from transactions.review.backlog import customers_to_review
from transactions.trials.assignment import Display
from transactions.trials.models import Arm

USUAL_DISPLAY = Display(Arm.REASON)
PAGE_SIZE, SUGGESTIONS, CUSTOMERS_TRIED = 25, 3, 20


class Suggestion(NamedTuple):
    category: Category
    probability: float


@dataclass(frozen=True)
class ReviewGroup:
    """Rows that are reviewed together. `example` has the largest expected error, and `suggestions` are for that row."""

    ids: list[int]
    example: Transaction
    suggestions: list[Suggestion]
    total: int
    smallest: int
    largest: int
    start: date
    end: date
    doubt: int = 0
    unusual: int = 0
    display: Display = USUAL_DISPLAY

    @property
    def name(self) -> str:
        return str(self.example.counterparty or self.example.description or "(no description)")

    @property
    def shown_suggestions(self) -> list[Suggestion]:
        return self.suggestions if self.display.shows_answer else []

    @property
    def joined_ids(self) -> str:
        return ",".join(map(str, self.ids))


class ReviewQueue(NamedTuple):
    groups: list[ReviewGroup]
    group_count: int
    progress: ReviewProgress


def next_customer(user: User) -> Customer | None:
    """The highest-ranked customer who has pending rows. The cached backlog can lag, so the rows are checked too."""
    waiting = Transaction.objects.ready().pending()
    tried = customers_to_review(user)[:CUSTOMERS_TRIED]
    return next((customer for customer in tried if waiting.filter(customer=customer).exists()), None)


def build_queue(customer: Customer, *, first: Sequence[int] = (), shown: int = PAGE_SIZE) -> ReviewQueue:
    """The customer's queue. Groups containing the `first` ids lead, even if they have since been auto-accepted."""
    rows = bulk.load(
        Transaction.objects.ready().filter(customer=customer), *row_groups.COLUMNS, "source", "auto_accepted"
    )
    wanted = ~pl.col("auto_accepted") | pl.col("id").is_in(first)
    rows = rows.with_columns(pending=(pl.col("source") == Transaction.Source.MODEL.value) & wanted)
    groups = row_groups.move_to_front(row_groups.group_rows(rows), [*first])
    top = groups.head(shown).with_columns(pl.col("doubt").round().cast(pl.Int64))
    examples = Transaction.objects.select_related("counterparty").in_bulk(top["ids"].list.first().to_list())
    categories = Category.objects.active().in_bulk()
    described = [
        ReviewGroup(
            example=row, suggestions=_suggestions(row, categories, group["predicted_id"]), **_group_fields(group)
        )
        for group in top.iter_rows(named=True)
        if (row := examples.get(group["ids"][0]))
    ]
    return ReviewQueue(described, len(groups), ReviewProgress(len(rows), int(rows["pending"].sum())))


def single_row_groups(rows: QuerySet[Transaction]) -> list[ReviewGroup]:
    """Each row as a group of its own."""
    categories = Category.objects.active().in_bulk()
    return [
        ReviewGroup([row.pk], row, _suggestions(row, categories, row.category_id), row.amount, 0, 0, row.date, row.date)
        for row in rows.select_related("counterparty", "customer")[:PAGE_SIZE]
    ]


def _group_fields(group: dict[str, Any]) -> dict[str, Any]:
    return {name: group[name] for name in ("ids", "total", "smallest", "largest", "start", "end", "doubt", "unusual")}


def _suggestions(row: Transaction, categories: dict[str, Category], first: str) -> list[Suggestion]:
    probabilities = {first: 0} | row.probabilities | {row.predicted_id: row.confidence}
    codes = sorted(probabilities.keys() & categories, key=lambda code: (code != first, -probabilities[code], code))
    return [Suggestion(categories[code], probabilities[code]) for code in codes[:SUGGESTIONS]]
