import html
import json
import re

import polars as pl
import pytest
from sklearn import metrics

from explanations.dashboard_filters import CONDITIONS, SelectionForm
from tests.factories import import_rows, import_simulated, make_customer
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Action, Category, FirstReview, Transaction
from transactions.review.undo_actions import undo

PAGES = ["", "rows/", "map/", "map/drawn/", "weak-spots/", "suspect-labels/"]


@pytest.fixture
def figures(analyst, api_of):
    api = api_of(analyst)
    return lambda path="", **query: api.get(f"/api/v1/evidence/{path}", query).json()


@pytest.fixture
def reviewed(installed, analyst):
    """A simulated month with its true labels, except that every seventh payment is called personal."""
    (business,) = import_simulated(months=2, seed=1)
    slip = (pl.col("id") % 7 == 0) & (pl.col("amount") < 0)
    truth = business.rows.select("id", given=pl.when(slip).then(pl.lit("PERSONAL")).otherwise("category"))
    label_locked(lock(Transaction.objects.all()).join(truth, on="id"), by=analyst, kind=Action.Kind.IMPORT)
    return list(FirstReview.objects.values_list("transaction__category", "predicted"))


def test_every_figure_equals_scikit_learns(reviewed, figures):
    truth, said = zip(*reviewed, strict=True)
    found = figures()
    codes = [each["category"] for each in found["per_category"]]
    means = metrics.precision_recall_fscore_support(truth, said, labels=[*{*truth}], average="macro", zero_division=0)
    by_category = metrics.precision_recall_fscore_support(truth, said, labels=codes, zero_division=0)
    outcomes = ("true_negatives", "false_positives", "false_negatives", "true_positives")

    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, said))
    assert found["accuracy"] < 1
    assert found["kappa"] == pytest.approx(metrics.cohen_kappa_score(truth, said))
    assert [found["precision"], found["recall"], found["f1"]] == pytest.approx(means[:3])
    for name, expected in zip(("precision", "recall", "f1", "support"), by_category, strict=True):
        assert [each[name] for each in found["per_category"]] == pytest.approx(expected)
    assert [[each[name] for name in outcomes] for each in found["per_category"]] == (
        metrics.multilabel_confusion_matrix(truth, said, labels=codes).reshape(-1, 4).tolist()
    )
    order = found["confusion"]["categories"]
    assert found["confusion"]["counts"] == metrics.confusion_matrix(truth, said, labels=order).tolist()


def test_each_data_point_of_a_plot_leads_to_as_many_rows_as_it_shows(reviewed, analyst, client_of):
    client = client_of(analyst)
    page = client.get("/evidence/?direction=out").text
    plots = [json.loads(html.unescape(option)) for option in re.findall('data-chart="([^"]*)"', page)]
    confusion, calibration, _, balance, amounts = (plot["series"][-1]["data"] for plot in plots)
    marks = [
        (confusion[-1], confusion[-1]["value"][3]),
        (calibration[0], int(calibration[0]["name"].split()[0])),
        (balance[0], balance[0]["value"]),
        (amounts[1], int(amounts[1]["label"]["formatter"])),
    ]
    for mark, count in marks:
        assert client.get(mark["url"]).context["total"] == count


def test_the_pages_and_the_api_find_the_planted_slips(reviewed, figures, analyst, client_of):
    assert {"category": "PERSONAL"}.items() <= figures("slices/")["results"][0]["filters"].items()
    assert {row["category"] for row in figures("suspects/")["results"][:3]} == {"PERSONAL"}
    for page in PAGES:
        assert client_of(analyst).get(f"/evidence/{page}?direction=out").status_code == 200


def test_accuracy_is_of_the_prediction_before_the_first_review(rows, give, figures):
    give([rows[0]], "INCOME_CASH")
    give([rows[5]], "RENT")
    assert (figures()["right"], figures()["wrong"]) == (1, 1)

    second_thoughts = give([rows[5]], "GAMBLING")
    assert figures()["wrong"] == 0
    undo(second_thoughts, by=second_thoughts.by)
    assert figures()["wrong"] == 1


@pytest.mark.parametrize("kind", [Action.Kind.GROUP, Action.Kind.SETTLE])
def test_a_group_label_counts_once(rows, give, figures, kind):
    give(rows[2:5], "TAX", kind)
    give([rows[0]], "INCOME_CASH")
    found = figures()
    assert (found["rows"], found["labels"], found["accuracy"]) == (4, 2, 0.5)


def test_a_group_is_as_right_as_its_rows_under_any_filter(rows, give, figures):
    give(rows[2:5], "TAX", Action.Kind.GROUP)
    give([rows[0]], "INCOME_CASH")
    FirstReview.objects.filter(transaction__in=rows[3:5]).update(predicted="TAX")
    for query, counts, accuracy in [
        ({}, (4, 2, 3, 1), (1 + 2 / 3) / 2),
        ({"category": "TAX"}, (3, 1, 2, 1), 2 / 3),
        ({"category": "TAX", "date_to": "2026-03-11"}, (2, 1, 1, 1), 1 / 2),
    ]:
        found = figures(**query)
        assert tuple(found[name] for name in ("rows", "labels", "right", "wrong")) == counts
        assert found["accuracy"] == pytest.approx(accuracy)
        assert len(figures("rows/", outcome="right", **query)["results"]) == found["right"]
    [tax] = [each for each in figures()["per_category"] if each["category"] == "TAX"]
    assert (tax["support"], tax["true_positives"], tax["recall"]) == (3, 2, pytest.approx(2 / 3))


def test_undone_and_deleted_labels_leave_the_figures(rows, give, figures):
    first, _ = give([rows[0]], "INCOME_CASH"), give([rows[1]], "FUNDING")
    assert figures()["labels"] == 2
    undo(first, by=first.by)
    assert figures()["labels"] == 1
    rows[1].delete()
    assert figures()["labels"] == 0


def test_a_merged_category_counts_as_the_one_that_it_joined(rows, give, figures):
    give([rows[0]], "INCOME_INVOICE")
    assert figures()["right"] == 0
    Category.objects.filter(code="INCOME_CASH").update(merged_into="INCOME_INVOICE", is_retired=True)
    assert figures()["right"] == 1


def test_samples_are_shown_only_until_there_are_real_labels(rows, give, figures):
    sample = import_rows(make_customer("Sample Cafe", is_sample=True), [("2026-03-02", "5.00", "CHEQUE DEPOSIT")])
    give(sample, "FUNDING")
    assert (figures()["sample"], figures()["wrong"]) == (True, 1)

    give([rows[0]], "INCOME_CASH")
    assert (figures()["sample"], figures()["labels"], figures()["wrong"]) == (False, 1, 0)
    assert figures(sample="true")["wrong"] == figures(customer=sample[0].customer_id)["wrong"] == 1


def test_each_filter_selects_its_rows(rows, give, figures, installed):
    for row, code in zip(rows, ["INCOME_CASH", "FUNDING", *["RENT"] * 3, "GAMBLING", "BANK_FEES"], strict=True):
        give([row], code)
    expected = {
        "q=zorblat  HOLDINGS": [2, 3, 4],
        "q=.*": [],
        "exact=eftpos settlement 3108": [0],
        "exact=eftpos settlement": [],
        "category=RENT&date_from=2026-03-05&date_to=2026-03-11": [3],
        "predicted=FUNDING&outcome=right&confidence_min=0.5": [1],
        "direction=in&amount_max=1,000": [0],
        "kind=lender&customer_name=wren&industry=BAKERY": [1],
        "channel=none&weekday=5": [6],
        "counterparty_name=sportsbet": [5],
        f"model_version={installed.pk}&statement={rows[0].statement_id}&size=8": [],
        "application=1": [],
    }
    for query, places in expected.items():
        found = figures("rows/", **dict(pair.split("=") for pair in query.split("&")))
        assert [row["id"] for row in found["results"]] == [rows[place].pk for place in places], query
    assert {*CONDITIONS, "sample", "system"} == set(SelectionForm.base_fields)


def test_the_api_pages_through_every_row(rows, give, analyst, api_of):
    give(rows[2:7], "RENT", Action.Kind.IMPORT)
    api, url, seen = api_of(analyst), "/api/v1/evidence/rows/?page_size=2", []
    while url:
        page = api.get(url).json()
        url, seen = page["next"], [*seen, *(row["id"] for row in page["results"])]
    assert seen == [row.pk for row in rows[2:7]]


@pytest.mark.parametrize("labels", [0, 1])
def test_an_empty_or_tiny_selection_is_a_page_and_never_a_nan(labels, rows, give, analyst, client_of, figures):
    for row in rows[:labels]:
        give([row], "INCOME_CASH")
    for page in PAGES:
        response = client_of(analyst).get(f"/evidence/{page}")
        assert response.status_code == 200
        assert not re.search(r"\bnan\b", response.text, re.IGNORECASE)
    assert (figures()["labels"], figures()["accuracy"] is None) == (labels, not labels)
    assert [figures(path)["results"] for path in ("slices/", "suspects/", "map/")] == [[], [], []]


def test_a_bad_filter_is_shown_on_the_page_and_refused_by_the_api(installed, analyst, client_of, api_of):
    assert "Enter a number" in client_of(analyst).get("/evidence/?confidence_min=nan").text
    assert api_of(analyst).get("/api/v1/evidence/?category=NOPE").status_code == 400


def test_an_export_has_the_selected_rows(rows, give, analyst, client_of):
    give([rows[5]], "RENT")
    give([rows[0]], "INCOME_CASH")
    lines = client_of(analyst).get("/evidence/rows/?outcome=wrong&export=csv").getvalue().decode().splitlines()
    assert len(lines) == 2
    assert "Wren Street Bakery Pty Ltd,2026-03-19,-40.00,AUD,SPORTSBET" in lines[1]
    assert lines[1].endswith(f"{Category.objects.get(pk='RENT')},{Category.objects.get(pk='GAMBLING')}")


def test_the_population_is_no_filter_and_outlasts_clearing_them(rows, analyst, client_of):
    page = client_of(analyst).get("/evidence/?sample=0&q=nothing").text
    assert 'href="/evidence/?sample=0">Clear filters' in page
    assert "Chosen rows only" not in page
