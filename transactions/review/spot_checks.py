"""Spot checks: a random sample of auto-accepted rows, which gives an unbiased estimate of their accuracy."""

import random
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from ml import metrics
from transactions.ledger.models import Transaction
from transactions.review.models import SpotCheck, SpotCheckQuerySet

OPEN_CHECKS = 25
REPORTED_PERIOD = timedelta(days=365)
RANDOM_IDS_TRIED = 20_000


class SpotCheckAccuracy(NamedTuple):
    right: int
    checked: int
    interval: metrics.Interval

    @property
    def accuracy(self) -> float | None:
        return self.right / self.checked if self.checked else None


def measured_accuracy(*, sample: bool = False) -> SpotCheckAccuracy:
    """How often people agreed with an accepted row, over the checks drawn in the last year."""
    checks = _checks_of_population(sample).checked().filter(drawn_at__gte=timezone.now() - REPORTED_PERIOD)
    found = checks.aggregate(right=Count("pk", filter=Q(accepted=F("transaction__category"))), checked=Count("pk"))
    return SpotCheckAccuracy(**found, interval=metrics.wilson_interval(found["right"], found["checked"]))


def draw_checks() -> int:
    """Top up the open checks of real customers, and those of samples. Returns how many were drawn."""
    drawn = []
    for sample in (False, True):
        accepted = Transaction.objects.ready().filter(auto_accepted=True, customer__is_sample=sample, spot_check=None)
        ids = _random_ids(accepted, OPEN_CHECKS - _checks_of_population(sample).open().count())
        drawn += [
            SpotCheck(transaction_id=pk, accepted_id=category, model_version_id=version)
            for pk, category, version in accepted.filter(pk__in=ids).values_list("pk", "category", "model_version_id")
        ]
    SpotCheck.objects.bulk_create(drawn, ignore_conflicts=True)
    return len(drawn)


def _checks_of_population(sample: bool) -> SpotCheckQuerySet:
    return SpotCheck.objects.filter(transaction__customer__is_sample=sample)


def _random_ids(rows: QuerySet[Transaction], count: int) -> list[int]:
    """A uniform sample by rejection sampling of ids, which is far cheaper than a shuffle unless `rows` are few."""
    if count <= 0:
        return []
    every_id = range(1, (Transaction.objects.order_by("pk").values_list("pk", flat=True).last() or 0) + 1)
    ids = rows.values_list("pk", flat=True)
    found = list(ids.filter(pk__in=random.sample(every_id, min(RANDOM_IDS_TRIED, len(every_id)))))
    return random.sample(found, count) if len(found) >= count else list(ids.order_by("?")[:count])
