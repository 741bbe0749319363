import numpy as np
import polars as pl

from tests.factories import import_rows, run_jobs
from tests.transactions.review.rows import among, category, weekly
from transactions.ledger.labels import label
from transactions.ledger.models import Transaction
from transactions.review.accept_policy import set_precision
from transactions.review.accept_thresholds import find_threshold, held_out_labels
from transactions.review.corrections import correct
from transactions.review.models import SpotCheck
from transactions.review.spot_checks import OPEN_CHECKS, measured_accuracy


def calibrated(count, random):
    confidence = random.beta(5, 1, count)
    right = random.random(count) < confidence
    rows = pl.DataFrame({"confidence": confidence, "category": np.where(right, "A", "B")})
    return rows.with_columns(predicted=pl.lit("A"), unfamiliar=False).with_row_index("judgement")


def test_a_proved_threshold_keeps_its_promise_on_new_rows():
    random = np.random.default_rng(0)
    future = calibrated(100_000, random)
    thresholds = [find_threshold(calibrated(1500, random), 0.95).threshold for _ in range(40)]
    precisions = [future.filter(pl.col("confidence") >= each)["confidence"].mean() for each in thresholds if each]
    assert len(precisions) > 30
    assert np.mean(np.array(precisions) >= 0.95) >= 0.9


def test_a_few_lucky_labels_prove_nothing():
    lucky = pl.DataFrame({"confidence": [0.99] * 20, "category": "A", "predicted": "A", "unfamiliar": False})
    lucky = lucky.with_row_index("judgement")
    assert find_threshold(lucky, 0.95).threshold is None
    assert find_threshold(lucky.clear(), 0.95).threshold is None


def test_a_group_counts_once_as_evidence(payments, installed, bookkeeper):
    correct(among(*payments), category("RENT"), by=bookkeeper)
    labels = held_out_labels(installed)
    assert (len(labels), find_threshold(labels, 0.95).labels) == (len(payments), 1)


def test_a_group_is_judged_by_all_its_rows():
    groups = pl.DataFrame({"judgement": np.arange(1000) // 5, "predicted": ["A", "A", "A", "A", "B"] * 200})
    groups = groups.with_columns(category=pl.lit("A"), confidence=0.99, unfamiliar=False)
    assert find_threshold(groups, 0.95).threshold is None
    assert find_threshold(groups, 0.7) == (200, 0.99, 200, 160)


def test_sure_rows_are_accepted_and_checked_at_random_until_it_is_turned_off(customer, bookkeeper, admin, client_of):
    rows = import_rows(customer, weekly(60, "-80.00", "TELSTRA BILL PAYMENT"))
    Transaction.objects.update(predicted="UTILITIES", category="UTILITIES", confidence=0.97, unfamiliar=False)
    for row in rows[:20]:
        label(among(row), category("UTILITIES"), by=bookkeeper)
    among(rows[-1]).update(unfamiliar=True)
    among(rows[-2]).update(confidence=0.9)
    assert client_of(admin).post("/review/auto-accept/", {"precision": 100}).status_code == 400
    client_of(admin).post("/review/auto-accept/", {"precision": 80})
    run_jobs()
    assert set(Transaction.objects.pending()) == set(rows[-2:])
    assert "20 of 20" in client_of(admin).get("/review/auto-accept/").text

    drawn = [check.transaction for check in SpotCheck.objects.all()]
    assert len(drawn) == OPEN_CHECKS
    assert all(row.auto_accepted for row in drawn)
    label(among(*drawn[:3]), category("UTILITIES"), by=bookkeeper)
    label(among(drawn[3]), category("RENT"), by=bookkeeper)
    assert measured_accuracy()[:2] == (3, 4)
    assert measured_accuracy(sample=True).checked == 0
    assert "3 of 4 accepted rows" in client_of(bookkeeper).get("/review/spot-checks/").text

    set_precision(None, by=admin)
    run_jobs()
    assert Transaction.objects.pending().count() == 36
