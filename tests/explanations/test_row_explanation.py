import re
from collections import Counter

import pytest

from explanations.examples import Origin, votes_with_examples
from explanations.reasons import plain_reasons
from explanations.row_explanation import highlight_words
from ml.pnn.results import Evidence, WordEffect
from tests.factories import import_rows, run_jobs
from transactions.ledger.models import Action, Label, Transaction


@pytest.fixture
def get(bookkeeper, api_of):
    api = api_of(bookkeeper)
    return lambda row, question, **query: api.get(f"/api/v1/transactions/{row.pk}/{question}/", query)


def own_votes(answer):
    return [vote for vote in answer.json()["evidence"] if vote["origin"] == "own"]


def test_the_explanation_is_of_the_stored_answer_and_its_weights_sum_to_the_probabilities(rows, get):
    for row in rows:
        why, totals = get(row, "explanation").json(), Counter()
        for vote in why["evidence"]:
            totals[vote["category"]] += vote["weight"]

        assert (why["category"], why["confidence"]) == (row.predicted_id, pytest.approx(row.confidence, abs=1e-5))
        assert totals == pytest.approx(why["probabilities"], abs=1e-6)
        assert why["base"] + sum(why["groups"].values()) == pytest.approx(why["confidence"])


def test_a_label_is_evidence_for_other_rows_and_never_for_its_own(rows, get, give):
    give([rows[2]], "RENT")

    (vote,) = own_votes(get(rows[3], "explanation"))
    assert (vote["transaction"], vote["category"], vote["labelled_by"]) == (rows[2].pk, "RENT", "analyst")
    assert not own_votes(get(rows[2], "explanation"))
    assert get(rows[2], "explanation").json()["category"] == rows[2].predicted_id


def test_a_label_given_to_a_group_is_no_evidence_for_any_row_of_it(rows, get, give):
    give(rows[2:4], "RENT", Action.Kind.GROUP)
    assert not own_votes(get(rows[3], "explanation"))
    assert own_votes(get(rows[4], "explanation"))[0]["count"] == 2


def test_another_customers_example_shows_only_its_category_weight_and_band(other_customer, give, bookkeeper, analyst):
    (theirs,) = import_rows(other_customer, [("2026-03-04", "-310.00", "RENT FOR JO CITIZEN")])
    voter = Evidence("shared", "RENT", 0.4, (give([theirs], "RENT").labels.get().pk,), 1)
    [[masked]], [[shown]] = (votes_with_examples([[voter]], user=user) for user in (bookkeeper, analyst))

    assert (masked.category, masked.weight, masked.example.amount_band) == ("RENT", 0.4, "100 to 1,000")
    assert not re.search("(?i)citizen|quoll|310|analyst|2026", repr(masked))
    assert not masked.label_ids
    assert (shown.origin, shown.example.description) == (Origin.SHARED, "RENT FOR JO CITIZEN")


def test_another_customers_labels_can_be_neither_listed_nor_fixed(other_customer, give, bookkeeper, client_of):
    (theirs,) = import_rows(other_customer, [("2026-03-04", "-310.00", "RENT FOR JO CITIZEN")])
    asked = {"labels": give([theirs], "RENT").labels.get().pk, "category": "WAGES"}

    assert "310" not in client_of(bookkeeper).get("/transactions/voting-labels/", asked).text
    assert client_of(bookkeeper).post("/transactions/voting-labels/", asked).status_code == 409
    assert client_of(bookkeeper).get(f"/transactions/{theirs.pk}/why/").status_code == 404


def test_fixing_a_voting_label_changes_the_rows_that_it_voted_on(rows, give, bookkeeper, client_of):
    asked = {"labels": give([rows[2]], "RENT").labels.get().pk, "category": "SUPPLIERS"}
    assert client_of(bookkeeper).post("/transactions/voting-labels/", asked).status_code == 204
    run_jobs()

    assert {Transaction.objects.get(pk=row.pk).category_id for row in rows[2:5]} == {"SUPPLIERS"}
    assert client_of(bookkeeper).post("/transactions/voting-labels/", asked).status_code == 409


def test_the_panel_marks_simulated_examples_and_keeps_a_description_as_text(rows, bookkeeper, client_of):
    panel = client_of(bookkeeper).get(f"/transactions/{rows[5].pk}/why/").text
    assert "Simulated" in panel
    assert "SPORTSBET</mark>" in panel
    assert "<b>" not in panel


def test_the_shares_on_the_panel_leave_out_no_large_one_and_add_up(rows, bookkeeper, client_of):
    for row in (rows[2], rows[6]):
        shown = client_of(bookkeeper).get(f"/transactions/{row.pk}/why/").context
        report = shown["report"]
        weights = [vote.weight for vote in report.supporters + report.opponents]
        assert max(weights) == max(voter.weight for voter in report.explanation.evidence)
        assert sum(weights) + shown["unlisted_share"] == pytest.approx(1, abs=1e-4)


def test_highlighting_keeps_the_description_as_the_bank_wrote_it():
    spans = highlight_words(
        "Pay  Café INV4411/x", [WordEffect("pay", 1), WordEffect("café", -2), WordEffect("inv#", 3)]
    )
    assert "".join(span.text for span in spans) == "Pay  Café INV4411/x"
    assert [(span.text, span.effect) for span in spans if span.effect] == [("Pay", 1), ("Café", -2), ("INV4411", 3)]


def test_a_plain_reason_is_for_the_category_in_force(rows, give):
    give([rows[2]], "TAX")
    reasons = plain_reasons(Transaction.objects.all())

    assert reasons[rows[1].pk].applicant.startswith("We counted this as “Funding” because")
    assert reasons[rows[2].pk].bookkeeper == "Tax, because a person reviewed it and chose that category."
    assert "it would say Tax" in reasons[rows[3].pk].bookkeeper


def test_a_what_if_moves_the_answer_and_saves_nothing(rows, get):
    before = list(Transaction.objects.values())
    found = get(rows[0], "what-if", description="CHEQUE DEPOSIT").json()

    assert (found["before"]["category"], found["after"]["category"]) == ("INCOME_CASH", "INCOME_CHEQUE")
    assert list(Transaction.objects.values()) == before
    assert not Label.objects.exists()


@pytest.mark.parametrize("change", [{"amount": "1e400"}, {"amount": "9" * 20}, {"date": "0001-01-01"}, {"bank": "\0"}])
def test_an_absurd_what_if_value_gets_a_message(change, rows, get):
    assert get(rows[0], "what-if", **change).status_code == 400


@pytest.mark.parametrize("change", [{"amount": "0"}, {"amount": "-9999999999999"}, {"description": ""}])
def test_an_extreme_what_if_still_has_probabilities(change, rows, get):
    assert sum(get(rows[0], "what-if", **change).json()["after"]["probabilities"].values()) == pytest.approx(1)


def test_a_counterfactual_can_be_replayed_as_a_what_if(rows, get):
    way = get(rows[2], "counterfactuals").json()["results"][0]
    after = get(rows[2], "what-if", **way["changes"]).json()["after"]

    assert way["category"] == after["category"] != rows[2].predicted_id
    assert way["confidence"] == pytest.approx(after["confidence"], abs=1e-5)


def test_a_comparison_needs_two_rows_that_the_user_may_see(rows, other_customer, get):
    (theirs,) = import_rows(other_customer, [("2026-03-04", "-310.00", "RENT")])

    assert "second is Funding" in get(rows[0], "comparison", other=rows[1].pk).json()["summary"]
    assert get(rows[0], "comparison", other=theirs.pk).status_code == 404
    assert get(rows[0], "comparison", other=rows[0].pk).status_code == 400


def test_a_standing_is_among_the_rows_that_the_user_may_see(rows, other_customer, get):
    import_rows(other_customer, [("2026-03-04", "-1.00", "VISA PURCHASE ZORBLAT HOLDINGS 4411")])
    found = get(rows[4], "standing", among="counterparty").json()
    assert (found["rows"], found["below"], found["median"]) == (2, 0.5, "-302.75")


@pytest.mark.parametrize(
    "page",
    [
        "why/?every_vote",
        "reason/",
        "what-if/",
        "what-if/?amount=lots",
        "counterfactuals/",
        "methods/",
        "compare/?q=zorb",
    ],
)
def test_a_row_with_no_description_has_every_page(page, rows, bookkeeper, client_of):
    response = client_of(bookkeeper).get(f"/transactions/{rows[6].pk}/{page}")
    assert response.status_code == 200
    assert not re.search(r"\bnan\b", response.text, re.IGNORECASE)


def test_every_feature_has_a_standing_page(rows, bookkeeper, client_of):
    client = client_of(bookkeeper)
    for feature in ("amount", "confidence", "weekday", "channel", "kind", "tag", "recurrence", "bank", "industry"):
        page = client.get(f"/transactions/{rows[2].pk}/standing/", {"feature": feature, "among": "counterparty"})
        assert "2 similar rows" in page.text
