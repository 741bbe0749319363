import pytest

from core.errors import ConflictError, InputError
from explanations.model_inputs import inputs_for
from tests.factories import import_rows, make_customer, run_jobs
from tests.transactions.review.rows import among, category, states, weekly
from transactions.learning.labelled_rows import labelled_rows
from transactions.ledger.models import FirstReview, Split, Transaction
from transactions.review import propagate_labels
from transactions.review.bulk_edit import load_selection
from transactions.review.corrections import SplitLine, correct, split
from transactions.review.tasks import reclassify_customer
from transactions.review.totals import totals_of
from transactions.review.undo_actions import latest_undoable, undo

IN_PANEL = {"HX-Request": "true", "HX-Target": "review-panel"}


def test_one_correction_carries_that_customers_other_rows_and_undo_takes_it_back(payments, bookkeeper):
    elsewhere = import_rows(make_customer("Another"), weekly(3, "-240.00", payments[0].description))
    before = states(payments)
    done = correct(among(payments[0]), category("CASH_WITHDRAWAL"), by=bookkeeper)
    run_jobs()
    done.reclassification.refresh_from_db()
    assert done.reclassification.result["moved"] == 5
    assert states(payments) == {("CASH_WITHDRAWAL", "person"), ("CASH_WITHDRAWAL", "model")}
    assert states(elsewhere) == before

    undo(done.action, by=bookkeeper)
    run_jobs()
    assert states(payments) == before
    assert payments[0].labels.count() == 2
    assert not FirstReview.objects.exists()


def test_undo_leaves_rows_that_were_changed_since(payments, bookkeeper, analyst):
    first = correct(among(*payments), category("RENT"), by=bookkeeper)
    second = correct(among(payments[0]), category("WAGES"), by=analyst)
    assert "1 had been changed since" in undo(first.action, by=bookkeeper).message
    assert states(payments[:1]) == {("WAGES", "person")}
    assert Transaction.objects.reviewed().count() == 1
    with pytest.raises(ConflictError, match="already been undone"):
        undo(first.action, by=bookkeeper)
    with pytest.raises(InputError, match="Only analyst or an analyst"):
        undo(second.action, by=bookkeeper)


def test_undoing_a_label_does_not_bring_back_one_that_was_itself_undone(payments, bookkeeper, analyst):
    before = states(payments[:1])
    first = correct(among(*payments), category("RENT"), by=bookkeeper)
    second = correct(among(payments[0]), category("WAGES"), by=analyst)
    undo(first.action, by=bookkeeper)
    undo(second.action, by=analyst)
    assert states(payments[:1]) == before


def test_the_api_corrects_a_row_and_refuses_what_cannot_be(payments, bookkeeper, make_user, api_of):
    api, url = api_of(bookkeeper), f"/api/v1/transactions/{payments[0].pk}/"
    assert api.post(f"{url}labels/", {"category": "RENT", "note": "The shed"}, format="json").status_code == 201
    assert (api.get(url).json()["category"], api.get(url).json()["source"]) == ("RENT", "person")
    assert [(label["by"], label["note"]) for label in api.get(f"{url}labels/").json()] == [("bookkeeper", "The shed")]

    wrong_way = api.post(f"{url}labels/", {"category": "FUNDING"}, format="json")
    assert (wrong_way.status_code, "is for money in" in wrong_way.json()["detail"]) == (400, True)
    for body in ({"category": "NONE"}, {"category": ["RENT"]}, {}, []):
        assert api.post(f"{url}labels/", body, format="json").status_code == 400
    assert api.post(f"{url}labels/", {"category": "WAGES", "revision": 0}, format="json").status_code == 409
    stranger = api_of(make_user("bookkeeper", "stranger"))
    assert stranger.post(f"{url}labels/", {"category": "WAGES"}, format="json").status_code == 404
    assert states(payments[:1]) == {("RENT", "person")}


def test_the_second_of_two_editors_is_told_and_keeps_what_they_typed(payments, bookkeeper, analyst, client_of):
    correct(among(payments[0]), category("RENT"), by=analyst)
    client, url = client_of(bookkeeper), f"/review/transactions/{payments[0].pk}/label/"
    page = client.post(url, {"category": "WAGES", "note": "<b>Casual</b>", "revision": 0}, headers=IN_PANEL).text
    assert "analyst set this row to" in page
    assert "&lt;b&gt;Casual" in page
    assert states(payments[:1]) == {("RENT", "person")}

    page = client.post(url, {"category": "WAGES", "revision": 1}, headers=IN_PANEL).text
    assert "changed it from" in page
    assert states(payments[:1]) == {("WAGES", "person")}


def test_a_split_must_add_up_and_comes_back_with_an_undo(payments, bookkeeper):
    row, rent, wages = payments[0], category("RENT"), category("WAGES")
    for parts, message in [
        ([SplitLine(rent, 10000), SplitLine(wages, 13999)], "0.01 short"),
        ([SplitLine(rent, -25000), SplitLine(wages, 1000)], "same direction"),
        ([SplitLine(rent, 23000), SplitLine(category("FUNDING"), 1000)], "is for money in"),
        ([SplitLine(rent, 24000)], "from 2 to"),
    ]:
        with pytest.raises(InputError, match=message):
            split(row, parts, by=bookkeeper)
    assert not row.labels.exists()

    split(row, [SplitLine(rent, 4000), SplitLine(wages, 20000)], by=bookkeeper)
    assert states([row]) == {("WAGES", "person")}
    correct(among(*payments), None, by=bookkeeper)
    assert Split.in_force().count() == 2
    later = correct(among(row), rent, by=bookkeeper)
    assert not Split.in_force().exists()
    undo(later.action, by=bookkeeper)
    assert set(Split.in_force().values_list("category", "amount")) == {("RENT", -4000), ("WAGES", -20000)}


def test_the_panel_splits_a_row_as_people_type_amounts(payments, bookkeeper, client_of):
    typed = {"form-TOTAL_FORMS": 3, "form-INITIAL_FORMS": 0, "form-0-category": "RENT", "form-0-amount": "$200"}
    typed |= {"form-1-category": "UTILITIES", "form-1-amount": "40.00"}
    page = client_of(bookkeeper).post(f"/review/transactions/{payments[0].pk}/split/", typed, headers=IN_PANEL)
    assert "split it into" in page.text
    assert sorted(Split.in_force().values_list("amount", flat=True)) == [-20000, -4000]


def test_the_queues_undo_steps_back_past_labels_that_others_have_replaced(payments, bookkeeper, analyst):
    first = correct(among(payments[0]), category("RENT"), by=bookkeeper)
    correct(among(payments[1]), category("RENT"), by=bookkeeper)
    correct(among(payments[1]), category("TAX"), by=analyst)
    assert latest_undoable(by=bookkeeper) == first.action
    undo(first.action, by=bookkeeper)
    assert latest_undoable(by=bookkeeper) is None


def test_the_queues_undo_names_a_bulk_edit_that_came_after_a_label(payments, customer, bookkeeper, client_of):
    correct(among(payments[0]), category("RENT"), by=bookkeeper)
    accepted = correct(among(*payments[1:]), None, by=bookkeeper).action
    client = client_of(bookkeeper)
    assert f'data-action="{accepted.pk}"' in client.get(f"/review/?customer={customer.pk}").text
    statuses = [client.post("/review/undo/", {"action": accepted.pk}).status_code for _ in range(2)]
    assert (statuses, list(Transaction.objects.reviewed())) == ([200, 409], payments[:1])


def test_a_label_says_what_followed_and_can_be_kept_to_its_own_row(payments, bookkeeper, make_user, client_of):
    client, before = client_of(bookkeeper), states(payments[1:])
    action = correct(among(payments[0]), category("CASH_WITHDRAWAL"), by=bookkeeper).action
    url = f"/review/history/{action.pk}/moved/"
    assert "Teaching the model" in client.get(url).text
    run_jobs()
    assert all(words in client.get(url).text for words in ("5 other rows moved", "1,200.00", "Only this row"))

    payments[0].customer.assignees.add(colleague := make_user("bookkeeper", "colleague"))
    assert client_of(colleague).post(url).status_code == 400
    client.post(url)
    run_jobs()
    assert "5 other rows moved back" in client.get(url).text
    assert (states(payments[:1]), states(payments[1:])) == ({("CASH_WITHDRAWAL", "person")}, before)
    assert labelled_rows(sample=False).is_empty()


@pytest.mark.parametrize("body", [{}, {"teach": False}])
def test_the_api_can_label_a_row_without_teaching(payments, bookkeeper, api_of, body):
    api_of(bookkeeper).post(f"/api/v1/transactions/{payments[0].pk}/labels/", {"category": "CASH_WITHDRAWAL"} | body)
    run_jobs()
    assert Transaction.objects.filter(category="CASH_WITHDRAWAL").count() == (1 if body else 6)


def test_an_empty_part_takes_the_rest_and_totals_count_parts(customer, bookkeeper, client_of):
    row, other = import_rows(customer, weekly(2, "-100.00", "HARDWARE BARN"))
    correct(among(other), category("RENT"), by=bookkeeper)
    lines = {"form-0-category": "RENT", "form-0-amount": "30", "form-1-category": "TAX"}
    sent = {"form-TOTAL_FORMS": 2, "form-INITIAL_FORMS": 0, **lines}
    client_of(bookkeeper).post(f"/review/transactions/{row.pk}/split/", sent)
    [total] = totals_of(load_selection(among(row, other)))
    assert (total.rows, total.money_in, total.money_out) == (2, 0, 20000)
    assert total.lines == [(category("RENT"), 2, -13000), (category("TAX"), 1, -7000)]


@pytest.mark.parametrize(("rows_at_once", "later_jobs"), [(1000, 0), (1, 1)], ids=["small", "large"])
def test_after_a_correction_every_confidence_matches_its_explanation(
    payments, customer, bookkeeper, monkeypatch, rows_at_once, later_jobs
):
    monkeypatch.setattr(propagate_labels, "MAX_IMMEDIATE_ROWS", rows_at_once)
    (other,) = import_rows(customer, [("2026-03-02", "-250.00", "Direct Debit 402117 ZELMAR HOLDINGS 11907")])
    before = other.confidence
    for row in payments[:2]:
        correct(among(row), category("RENT"), by=bookkeeper)
    run_jobs()
    other.refresh_from_db()
    live = inputs_for(other).query.predict()
    assert abs(other.confidence - live.confidence[0]) < 1e-4 < abs(other.confidence - before)
    assert reclassify_customer.jobs().count() == later_jobs
