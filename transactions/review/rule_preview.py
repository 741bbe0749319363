"""What saving a rule would do."""

from typing import NamedTuple

import polars as pl
from django.contrib.auth.models import User

from core.db import bulk
from transactions.ledger.models import Transaction
from transactions.review.match_rules import MATCH_FIELDS, active_rules, candidate_rows, first_match
from transactions.review.models import Rule
from transactions.review.rules import validate_rule

MAX_PREVIEW_ROWS = 20_000
EXAMPLES = 15
FIELDS = ("id", *MATCH_FIELDS, "category_id", "predicted_id", "source")


class Preview(NamedTuple):
    """Counts of the rows that a rule matches. If `is_partial`, only the latest rows were examined.

    `released` rows have their category from this rule now, and would no longer match it. `released_changes` of them
    would get another category, from a later rule or from the model.
    """

    matches: int
    changes: int
    agrees: int
    under_earlier_rules: int
    reviewed: int
    reviewed_otherwise: int
    released: int
    released_changes: int
    is_partial: bool
    examples: list[int]


def preview(rule: Rule, *, by: User) -> Preview:
    """What `rule` would do, saved and switched on. Nothing is changed."""
    validate_rule(rule)
    candidates = candidate_rows(rule).visible_to(by).order_by("-pk")[:MAX_PREVIEW_ROWS]  # type: ignore[attr-defined]
    loaded = bulk.load(candidates, *FIELDS)
    rows = loaded.filter(first_match(loaded, [rule]).is_not_null())
    earlier = [other for other in _other_rules(rule, rows) if _comes_before(other, rule)]
    by_person, differs = pl.col("source") == Transaction.Source.PERSON.value, pl.col("category_id") != rule.category_id
    reviewed, unreviewed = rows.filter(by_person), rows.filter(~by_person)
    ruled = unreviewed.filter(first_match(unreviewed, earlier).is_null())
    changes, released = ruled.filter(differs), _released(rule, by=by)
    released_changes = released.filter(pl.col("category_id") != pl.col("next_category"))
    return Preview(
        matches=len(rows),
        changes=len(changes),
        agrees=len(ruled) - len(changes),
        under_earlier_rules=len(unreviewed) - len(ruled),
        reviewed=len(reviewed),
        reviewed_otherwise=len(reviewed.filter(differs)),
        released=len(released),
        released_changes=len(released_changes),
        is_partial=len(loaded) == MAX_PREVIEW_ROWS,
        examples=pl.concat([changes["id"], released["id"]]).head(EXAMPLES).to_list(),
    )


def _released(rule: Rule, *, by: User) -> pl.DataFrame:
    """The rows that the stored rule sets and the edited one does not match, each with its `next_category`."""
    held = bulk.load(Transaction.objects.visible_to(by).filter(rule_id=rule.pk or 0).order_by("-pk"), *FIELDS)
    released = held.filter(first_match(held, [rule]).is_null())
    others = _other_rules(rule, released)
    categories = pl.Series([other.category_id for other in others], dtype=pl.String)
    return released.with_columns(
        next_category=pl.coalesce(categories.gather(first_match(released, others)), "predicted_id")
    )


def _other_rules(rule: Rule, rows: pl.DataFrame) -> list[Rule]:
    return [other for other in active_rules(rows["customer_id"].unique().to_list()) if other != rule]


def _comes_before(other: Rule, rule: Rule) -> bool:
    if (other.customer_id is None) != (rule.customer_id is None):
        return rule.customer_id is None
    return rule.pk is None or other.position < rule.position
