"""Validates a model of any kind: accuracy, calibration, fairness and stress tests."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import date, timedelta
from functools import cache
from typing import Any

import polars as pl
from django.db.models import Max
from django.forms import model_to_dict

from casemanager.governance.model_kinds import MODEL_ADAPTERS
from casemanager.governance.model_kinds.classifier import revenue_codes
from casemanager.governance.model_kinds.interface import Measurement, ModelAdapter
from casemanager.governance.models import Limits, Validation
from core.db import bulk
from lending.cases.customer_groups import BUSINESS_ATTRIBUTES, PROTECTED_ATTRIBUTES, with_group_columns
from ml import fairness, metrics, stress
from ml.validation import MIN_TEST_SIZE
from transactions.enrichment.enrich import enrich_rows
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Customer, Transaction

STRESSED_BUSINESSES, STRESSED_MONTHS, MAX_STRESSED_ROWS = 30, 3, 1000
# The starter's rows have another seed, so no model has learned from these.
STRESS_SEED, STRESS_END = 907, date(2026, 9, 30)
STRESS_SCENARIOS = ("healthy", "fraud", "struggling", "fraud", "stacked")
MAX_GROUPS, MAX_PROXIES, MIN_PROXY_STRENGTH = 60, 5, 0.1
# By chance alone, a proxy's strength seldom exceeds PROXY_NOISE / sqrt(number of customers).
PROXY_NOISE = 3


def latest_validation(
    kind: str, version: ModelVersion | None, *, sample: bool, among: Sequence[ModelVersion] = ()
) -> Validation | None:
    validations = Validation.objects.filter(kind=kind, version=version, is_sample=sample, among=_ids_key(among))
    return validations.order_by("pk").last()


def _ids_key(versions: Sequence[ModelVersion]) -> str:
    return ",".join(map(str, sorted(version.pk for version in versions)))


def validate(
    kind: str,
    version: ModelVersion | None,
    *,
    sample: bool,
    among: Sequence[ModelVersion] = (),
    progress: Callable[[float, str], object] = lambda *_: None,
) -> Validation:
    """Measure the model and return an unsaved `Validation`."""
    adapter, limits = MODEL_ADAPTERS[kind](version, sample=sample), Limits.in_force()
    progress(0.1, "Measuring fairness")
    measured = adapter.measure(among)
    by_group = _fairness(measured, sample=sample, limit=limits.share("fairness"))
    progress(0.5, "Running stress tests")
    stressed, speed = _stress(adapter, limit=limits.share("stress"))

    forecast = measured.outcomes.drop_nulls(["confidence", "came_true"])
    calibration = metrics.calibration_error(forecast["came_true"], forecast["confidence"])
    goals = {
        "accuracy": measured.accuracy,
        "calibration": calibration if len(forecast) >= MIN_TEST_SIZE else None,
        "fairness": max((one["odds"]["value"] for one in by_group if one["odds"]), default=None),
        "speed": speed,
        "size": version.size if version else 0,
        "complexity": adapter.complexity(),
    }
    return Validation(
        kind=kind,
        version=version,
        is_sample=sample,
        among=_ids_key(among),
        goals=goals,
        rows=len(measured.outcomes),
        fairness=by_group,
        stress=stressed,
        limits=model_to_dict(limits, ["fairness", "stress"]),
    )


def _fairness(measured: Measurement, *, sample: bool, limit: float) -> list[dict[str, Any]]:
    outcomes, found = with_group_columns(measured.outcomes, sample=sample), []
    for name, title in (BUSINESS_ATTRIBUTES | PROTECTED_ATTRIBUTES).items():
        if name not in outcomes.columns or not outcomes[name].count():
            continue
        grouped = outcomes.with_columns(group=name)
        result = fairness.measure(grouped)
        gaps = {"parity": result.parity, "odds": result.odds, "calibration": result.calibration}
        # The figures of a handful of people would give away what each of them answered.
        shown = [one for one in result.groups if name in BUSINESS_ATTRIBUTES or one.customers >= fairness.MIN_CUSTOMERS]
        found.append(
            {
                "name": name,
                "title": title,
                "protected": name in PROTECTED_ATTRIBUTES,
                "groups": list(map(asdict, shown[:MAX_GROUPS])),
                "not_shown": len(result.groups) - len(shown[:MAX_GROUPS]),
                "parity_ratio": result.parity_ratio,
                **{key: gap and asdict(gap) | {"verdict": gap.verdict(limit)} for key, gap in gaps.items()},
                "proxies": _proxies(measured.features.drop(name, strict=False), grouped),
                "cutoffs": fairness.at_cutoffs(grouped, measured.cutoffs) if result.parity else [],
            }
        )
    return found


def _proxies(features: pl.DataFrame, grouped: pl.DataFrame) -> list[tuple[str, float]] | None:
    """Find features that predict the group, using each customer's median or mode. None if customers are too few."""
    if not features.width:
        return None
    usual = [
        pl.col(column.name).median() if column.dtype.is_numeric() else pl.col(column.name).mode().sort().first()
        for column in features
    ]
    customers = features.hstack(grouped.select("customer", "group")).group_by("customer").agg(*usual, pl.first("group"))
    strengths = fairness.proxies(customers.drop("customer", "group"), customers["group"])
    least = max(MIN_PROXY_STRENGTH, PROXY_NOISE / max(customers["group"].count(), 1) ** 0.5)
    strong = [(name.replace("_", " "), strength) for name, strength in strengths if strength >= least]
    return strong[:MAX_PROXIES] if strengths else None


def _stress(adapter: ModelAdapter, *, limit: float) -> tuple[list[dict[str, Any]], float]:
    """Return the stress-test results on simulated and on stored rows, and the model's speed in rows per second."""
    rows = enrich_rows(_simulated_rows(STRESSED_BUSINESSES))
    began = time.perf_counter()
    answers = adapter.stress_answers(rows)
    speed = len(rows) / (time.perf_counter() - began)
    simulated, stored = stress.results(answers, limit=limit), _stored_rows(sample=adapter.sample)
    if stored.is_empty():
        return simulated, speed
    altered = stress.results(adapter.stress_answers(enrich_rows(stress.apply_scenarios(stored))), limit=limit)
    return [one | {"stored": other} for one, other in zip(simulated, altered, strict=True)], speed


@cache
def _simulated_rows(businesses: int) -> pl.DataFrame:
    from ml.simulator.simulate import ROLES, simulate

    rows = simulate(
        customers=businesses,
        months=STRESSED_MONTHS,
        seed=STRESS_SEED,
        end=STRESS_END,
        scenarios=STRESS_SCENARIOS,
        simple=True,
    ).rows
    return stress.apply_scenarios(rows.with_columns(is_revenue=pl.col("category").replace_strict(ROLES) == "revenue"))


def _stored_rows(*, sample: bool) -> pl.DataFrame:
    """The latest months of the newest customers."""
    frames = []
    for customer in Customer.objects.filter(is_sample=sample).order_by("-pk")[:STRESSED_BUSINESSES]:
        theirs = Transaction.objects.ready().filter(customer=customer)
        if last := theirs.aggregate(last=Max("date"))["last"]:
            latest = theirs.filter(date__gt=last - timedelta(days=31 * STRESSED_MONTHS)).order_by("-date", "-pk")
            names = {
                "customer": "customer_id",
                "account": "account_id",
                "bank": "account__bank",
                "category": "category_id",
            }
            rows = bulk.load(latest[:MAX_STRESSED_ROWS], "date", "amount", "description", "balance", **names)
            frames.append(rows.reverse().with_columns(industry=pl.lit(customer.industry)))
    if not frames:
        return pl.DataFrame()
    return pl.concat(frames).with_columns(
        pl.col("customer", "account").cast(pl.String), is_revenue=pl.col("category").is_in(revenue_codes()), fraud=False
    )
