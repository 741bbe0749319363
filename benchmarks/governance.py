"""Fairness beside Fairlearn's, drift on a quiet year and on a planted change, and the speed of the job and the pages.

    python -m benchmarks.governance DATA_FOLDER [--rows 2000000] [--customers 60]

DATA_FOLDER holds german-credit/ and berka/.
"""

import argparse
import io
import time
from datetime import timedelta
from pathlib import Path

from benchmarks import install  # isort: skip

import numpy as np
import polars as pl
from django.db import transaction
from django.urls import reverse
from fairlearn import metrics as fairlearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.timing import milliseconds
from casemanager.governance import incidents, tasks
from casemanager.governance.drift import find_drift
from casemanager.governance.models import Incident
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from core.money import text_column
from lending.scoring.features import compute_features
from lending.scoring.fit_scorecard import fit_scorecard
from lending.scoring.past_loans import histories
from lending.scoring.scorecard import default_probability
from ml import fairness, stress
from ml.simulator.simulate import simulate
from transactions.imports.ingest import ingest
from transactions.learning.live import live_classifier_version
from transactions.ledger.models import Customer, Transaction

PLANTED_AT, PLANTED_DAYS = "CommBank", 20
CHANGES = {
    "two terms renamed": lambda rows: rows.with_columns(
        pl.col("description").str.replace("(?i)fast transfer", "Osko").str.replace("(?i)direct debit", "DDR")
    ),
    "descriptions truncated": stress.truncate,
    "a new layout": stress.move_bank,
}
PAGES = [
    *(f"governance:{name}" for name in ("overview", "fairness", "drift", "incidents", "choose", "history", "limits")),
    *("governance:home_panel", "learning:versions", "learning:datasets", "learning:train"),
]


def german_credit(folder):
    table = pl.read_csv(folder / "german-credit/all.csv.gz")
    features = table.drop("defaulted", "Sex", "Age")
    features = features.to_dummies([column.name for column in features if column.dtype == pl.String])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    risk = cross_val_predict(model, features.to_numpy(), table["defaulted"].to_numpy(), method="predict_proba")[:, 1]
    sex = pl.when(pl.col("Sex").is_in(["A92", "A95"])).then(pl.lit("female")).otherwise(pl.lit("male"))
    age = pl.when(pl.col("Age") < 25).then(pl.lit("under 25")).otherwise(pl.lit("25 or over"))
    return table.select("defaulted", sex=sex, age=age, risk=risk)


def berka(folder):
    def book(part):
        loans, rows = (
            pl.read_csv(folder / f"berka/{part}-{name}.csv.gz", try_parse_dates=True, infer_schema_length=None)
            for name in ("loans", "transactions")
        )
        loans = loans.with_columns(cents("amount"), customer(), repayment=cents("monthly_repayment"))
        rows = rows.with_columns(cents("amount", "balance"), customer(), pl.col("description").fill_null(""))
        return loans, compute_features(histories(loans, rows))

    def cents(*names):
        return (pl.col(*names) * 100).round().cast(pl.Int64)

    def customer():
        return pl.col("customer").cast(pl.String)

    (known, known_features), (loans, features) = book("train"), book("test")
    scorecard = fit_scorecard(known_features, known["defaulted"].to_numpy().astype(bool)).scorecard
    return loans.select("defaulted", "sex", risk=default_probability(scorecard.score(features)))


def beside_fairlearn(name, table, attribute):
    """The four fifths with the least risk are approved."""
    repaid, approved = pl.col("defaulted") == 0, pl.col("risk") <= pl.col("risk").quantile(0.8)
    rows = table.select(
        group=attribute, selected=approved, deserved=repaid, came_true=repaid, confidence=1 - pl.col("risk")
    )
    ours, given = fairness.measure(rows), (rows["deserved"].to_numpy(), rows["selected"].to_numpy())
    for title, figure, peer in (
        ("parity difference", ours.parity.value, fairlearn.demographic_parity_difference),
        ("parity ratio", ours.parity_ratio, fairlearn.demographic_parity_ratio),
        ("odds difference", ours.odds.value, fairlearn.equalized_odds_difference),
    ):
        theirs = peer(*given, sensitive_features=rows["group"].to_numpy())
        agreement = "equal" if np.isclose(figure, theirs, rtol=0, atol=1e-12) else "DIFFERENT"
        print(f"{name} by {attribute}, {title}: {figure:.6f}, Fairlearn {theirs:.6f} ({agreement})")


def store(rows):
    table = rows.select("customer", "industry", "bank", "account", "date", text_column(pl.col("amount")), "description")
    ingest(io.BytesIO(table.write_csv().encode()), "extract.csv")


def incidents_raised(customers, seed):
    """Each trial is rolled back, so the install is left as it was."""
    rows = simulate(customers=customers, months=16, seed=seed, end=install.END, simple=True).rows
    changed_on = install.END - timedelta(days=PLANTED_DAYS)
    before, after = rows.filter(pl.col("date") < changed_on), rows.filter(pl.col("date") >= changed_on)
    with transaction.atomic():
        store(before)
        for months in reversed(range(12)):
            incidents.report_drift(find_drift(sample=False, today=changed_on - timedelta(days=1 + 30 * months)))
        print(f"Twelve quiet months, {customers} customers: {titles()} (target: none)")
        for name, change in CHANGES.items():
            with transaction.atomic():
                Incident.objects.all().delete()
                store(pl.concat([change(after.filter(bank=PLANTED_AT)), after.filter(pl.col("bank") != PLANTED_AT)]))
                for _ in range(2):
                    incidents.report_drift(find_drift(sample=False, today=install.END))
                print(f"At {PLANTED_AT}, {name}: {titles()} (target: one)")
                transaction.set_rollback(True)
        transaction.set_rollback(True)


def titles():
    return list(Incident.objects.values_list("title", flat=True)) or "no incidents"


def speed(rows):
    install.build(rows)
    job, began = tasks.check_drift.enqueue(by=None, sample=False), time.perf_counter()
    run_in_process(Job.objects.filter(pk=job.pk))
    job.refresh_from_db()
    stored, seconds = Transaction.objects.count(), time.perf_counter() - began
    print(f"Drift job with {stored:,} rows stored: {job.status} in {seconds:.1f} s (target: under 30 s)")
    live, client = live_classifier_version(), install.client("admin")
    run_in_process(Job.objects.filter(pk=tasks.start_validation(live.kind, live, sample=False, by=None).pk))
    for url in [*map(reverse, PAGES), live.get_absolute_url(), reverse("governance:report", args=[live.pk])]:
        median, _ = milliseconds(lambda url=url: client.get(url), times=5)
        print(f"{url}: {client.get(url).status_code} in {median:.0f} ms (target: under 500 ms)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=2_000_000, help="for the timings; 0 leaves them out")
    parser.add_argument("--customers", type=int, default=60, help="for the incidents; 0 leaves them out")
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    for attribute in ("sex", "age"):
        beside_fairlearn("german-credit", german_credit(options.data), attribute)
    beside_fairlearn("berka", berka(options.data), "sex")
    install.prepare()
    if Customer.objects.exists():
        print("The install already has customers, so the trials of incidents are left out.")
    elif options.customers:
        incidents_raised(options.customers, options.seed)
    if options.rows:
        speed(options.rows)


if __name__ == "__main__":
    main()
