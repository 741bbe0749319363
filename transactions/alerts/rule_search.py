"""Searching the labelled transactions for rules."""

from collections.abc import Callable

import polars as pl

from ml.symbolic.signals import SIGNALS, WORDS
from transactions.alerts.models import Alert, RuleSearch
from transactions.alerts.rule_features import labelled_features

MAX_ROWS = 1_000_000
# Labels lag behind imports, so a search would learn from this feature that recent rows are never fraud.
NOT_SEARCHED = ("history_days",)
BUDGETS: dict[str, float] = {RuleSearch.Effort.QUICK: 0.1, RuleSearch.Effort.NORMAL: 1, RuleSearch.Effort.THOROUGH: 5}


def find_rules(search: RuleSearch, *, progress: Callable[[float], None]) -> None:
    """Run the search, and set its results on `search`. Unlabelled rows count as genuine, unless their alert is open."""
    from ml.symbolic import search as method  # This imports torch, which pages never need.

    rows = labelled_features(sample=search.is_sample, max_rows=MAX_ROWS)
    rows = rows.filter(pl.col("alert").ne_missing(Alert.Status.OPEN.value))
    front = method.search(
        rows.select(name for name in SIGNALS if name not in NOT_SEARCHED),
        rows["fraud"].to_numpy(),
        seed=search.seed,
        max_complexity=search.max_complexity,
        budget=method.Budget().scaled(BUDGETS[search.effort]),
        progress=progress,
    )
    search.rows, search.frauds = len(rows), int(rows["fraud"].sum())
    search.front = [found.summary(WORDS) for found in front]
