"""Why an alert was raised: each rule that it met, with the row's own values in it."""

from typing import Any

import polars as pl

from ml.symbolic.display import checks, in_words, with_values
from ml.symbolic.signals import WORDS
from transactions.alerts import rulesets
from transactions.alerts.models import Alert


def reasons(alert: Alert) -> list[dict[str, Any]]:
    row = pl.DataFrame([alert.features])
    conditions = {name: rule.in_effect() for name, rule in rulesets.from_data(alert.rules).items()}
    return [
        {
            "name": name,
            "words": in_words(condition, WORDS),
            "with_values": with_values(condition, row),
            "checks": [check._asdict() for check in checks(condition, row, WORDS)],
        }
        for name, condition in sorted(conditions.items())
    ]
