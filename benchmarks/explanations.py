"""How fast explanations, what-ifs, `classify` and the dashboard answer, and how well suspect labels are found.

python -m benchmarks.explanations                                    # everything, on a small install
python -m benchmarks.explanations --rows 2000000 --reviewed 200000   # the size of the dashboard's target
"""

import argparse
import json
import time

import numpy as np
import polars as pl

from benchmarks import install  # isort: skip

from django.db import transaction
from django.db.models import F

from benchmarks.timing import milliseconds
from core.money import text_column
from explanations.model_inputs import inputs_for
from explanations.random_rows import baseline_rows
from ml.enrichment.enrich import enrich
from ml.explainers.attribution import AttributionInputs, kernel_shap
from ml.explainers.weaknesses import suspect_labels
from ml.simulator.bulk import many_rows
from ml.simulator.simulate import simulate
from transactions.learning.live import live_classifier
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Action, Customer, Transaction

FILTERS = [
    "",
    "category=SUPPLIERS",
    "q=transfer",
    "exact=cheque+deposit",
    "near_tie=on",
    "industry=plumbing&direction=out&confidence_min=0.5",
    "counterparty_name=tel&amount_max=-50",
    "customer_name=pty&channel=card&date_from=2026-06-01",
]
PAGES = ["", "rows/", "weak-spots/", "suspect-labels/"]


def report(what, figure, target=""):
    print(f"{what:<66}{figure:>16}  {target}", flush=True)


def timed(call, times):
    def checked():
        response = call()
        assert response.status_code == 200, response.content[:300]

    return milliseconds(checked, times=times)


def review(count):
    """Label rows spread evenly through the ledger. One in twelve gets the model's second choice."""
    if (have := Transaction.objects.reviewed().count()) >= count:
        return
    step = max(Transaction.objects.count() // count, 1)
    spread = Transaction.objects.unreviewed().alias(turn=F("pk") % step).filter(turn=0)
    for customer in Customer.objects.all():
        if have >= count:
            break
        with transaction.atomic():
            rows = lock(spread.filter(customer=customer))
            seconds = dict(spread.filter(customer=customer).values_list("pk", "runner_up"))
            second = pl.col("id").replace_strict(seconds, return_dtype=pl.String)
            given = pl.when(pl.col("id") // step % 12 == 0).then(second).fill_null(pl.col("category_id"))
            if len(rows):
                label_locked(rows.with_columns(given=given), by=install.user("analyst"), kind=Action.Kind.IMPORT)
        have += len(rows)


def classify(client, times):
    rows = many_rows(1500, seed=7, end=install.END).select(
        Sha=pl.int_range(pl.len()).cast(pl.String),
        Date=pl.col("date").cast(pl.String),
        Amount=text_column(pl.col("amount")).cast(pl.Float64),
        Description="description",
    )
    accounts = [{"Bank": "Westpac", "AccountNumber": "1", "Transactions": rows.to_dicts()}]
    body = json.dumps({"ApplicationId": "1", "IndustryCategory": "Cafe", "BankAccounts": accounts})
    for query, target in (("", "under 100 ms"), ("?explain=true", "")):
        url = f"/api/v1/classify/{query}"
        median, _ = timed(lambda url=url: client.post(url, body, "application/json"), times if target else 3)
        report(f"POST {url}, 1,500 rows", f"{median:,.0f} ms", target)


def against_kernel_shap(row, times):
    """Both explain the same rows of the same model, from enriched columns to Shapley values."""
    query = inputs_for(row).query
    baseline = baseline_rows(row, "everyone", count=100)
    statement = query.history.filter(pl.col("label_id").is_null(), pl.col("amount") < 0)
    questions = [
        AttributionInputs(one, one.predict().category[0], baseline)
        for one in map(query.about, statement.sample(times, seed=0, with_replacement=True).iter_slices(1))
    ]
    kernel_shap(questions[0])
    began = time.perf_counter()
    for question in questions:
        kernel_shap(question)
    theirs = (time.perf_counter() - began) * 1000 / len(questions)
    report(f"shap.KernelExplainer, {len(baseline)} background rows, for each row", f"{theirs:,.1f} ms")
    together = milliseconds(query.about(statement).explain, times=3)[0] / len(statement)
    given_votes = milliseconds(query.games()[0].shapley, times=times)[0]
    alone = milliseconds(query.explain, times=times)[0]
    report(f"Exact, for each of {len(statement):,} rows explained together", f"{together:,.2f} ms")
    report("  times faster", f"{theirs / together:,.0f}", "at least 100")
    report("Exact, one row alone, from encoding it to its words and evidence", f"{alone:,.2f} ms")
    report("  times faster", f"{theirs / alone:,.0f}", "at least 100")
    report("  of which classifying it takes", f"{milliseconds(query.predict, times=times)[0]:,.2f} ms")
    report("  and its Shapley values take", f"{given_votes:,.2f} ms")


def one_row(client, row, times):
    url, changes = f"/transactions/{row.pk}", {"description": "DIRECT DEBIT ORIGIN ENERGY", "amount": "-310.20"}
    median, _ = timed(lambda: client.get(f"{url}/what-if/", changes, headers={"HX-Request": "true"}), times)
    report(
        f"What if, for a customer with {row.customer.transactions.count():,} rows", f"{median:,.0f} ms", "under 100 ms"
    )
    for page, title in (("why", "The transaction's panel"), ("counterfactuals", "Counterfactuals")):
        report(title, f"{timed(lambda page=page: client.get(f'{url}/{page}/'), times)[0]:,.0f} ms")


def dashboard(client, times):
    print(f"Dashboard: {Transaction.objects.count():,} rows, {Transaction.objects.reviewed().count():,} reviewed")
    began = time.perf_counter()
    client.get("/evidence/")
    report(
        "  a process's first request, which loads the reviewed rows", f"{(time.perf_counter() - began) * 1000:,.0f} ms"
    )
    for page in PAGES:
        taken = {query: timed(lambda url=f"/evidence/{page}?{query}": client.get(url), times)[0] for query in FILTERS}
        report(
            f"  /evidence/{page}, the slowest of {len(FILTERS)} filters",
            f"{max(taken.values()):,.0f} ms",
            "under 500 ms",
        )


def suspects(customers):
    """Simulated true labels on a tenth of the rows, of which 3% are then changed to another category at random."""
    rows = enrich(simulate(customers=customers, seed=11, end=install.END, simple=True).rows).sample(
        fraction=0.1, seed=0
    )
    said = live_classifier().predict(rows, history=rows)
    other = pl.col("category").shuffle(seed=0).over(pl.col("amount") > 0)
    slipped = pl.lit(pl.Series(np.random.default_rng(0).random(len(rows)) < 0.03)) & (other != pl.col("category"))
    labels = rows.with_columns(slipped=slipped, predicted=said.category, confidence=said.confidence).with_columns(
        category=pl.when("slipped").then(other).otherwise("category"), party="counterparty"
    )
    found, slips = labels[suspect_labels(labels.with_row_index("id"))["id"]], labels["slipped"].sum()
    print(f"Suspect labels: {slips:,} slips planted among {len(labels):,} simulated labels")
    report("  share of the slips that are listed", f"{found['slipped'].sum() / slips:.1%}")
    report(f"  share of the {len(found):,} listed that are slips", f"{found['slipped'].mean():.1%}")
    report("  share of the first 50 that are slips", f"{found['slipped'].head(50).mean():.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--reviewed", type=int, default=5_000)
    parser.add_argument("--times", type=int, default=7)
    options = parser.parse_args()
    install.build(options.rows)
    review(options.reviewed)
    client = install.client("analyst")
    row = Transaction.objects.unreviewed().filter(amount__lt=0).earliest("pk")
    classify(client, options.times)
    against_kernel_shap(row, options.times)
    one_row(client, row, options.times)
    dashboard(client, options.times)
    suspects(customers=20)


if __name__ == "__main__":
    main()
