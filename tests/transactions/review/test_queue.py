from datetime import date

import pytest

from core.errors import ConflictError
from tests.factories import import_rows, make_customer, run_jobs
from tests.transactions.review.rows import among, category, states, weekly
from transactions.ledger.models import Transaction
from transactions.review.corrections import correct, label_group
from transactions.review.queue import build_queue, next_customer

LENDER = "Direct Debit 402117 PROSPA ADVANCE 88213"


def test_weekly_payments_are_one_group_without_the_advance_or_the_payout(customer):
    rows = [*weekly(52, "-600.00", LENDER), ("2026-01-02", "30000.00", LENDER), ("2026-12-30", "-14000.00", LENDER)]
    *payments, advance, payout = import_rows(customer, rows)
    Transaction.objects.filter(amount__lt=0).update(predicted="LOAN_REPAYMENT", confidence=0.9)
    Transaction.objects.filter(amount__gt=0).update(confidence=0.5)
    groups = build_queue(customer).groups
    assert [set(group.ids) for group in groups] == [{advance.pk}, {row.pk for row in payments}, {payout.pk}]
    assert [(group.doubt, group.unusual) for group in groups] == [(1500000, 0), (312000, 0), (140000, 1)]
    assert groups[1].suggestions[0] == (category("LOAN_REPAYMENT"), 0.9)


def test_an_amount_stays_unusual_once_the_usual_ones_are_reviewed(customer, bookkeeper):
    *payments, payout = import_rows(customer, [*weekly(8, "-600.00", LENDER), ("2026-12-30", "-14000.00", LENDER)])
    correct(among(*payments), category("LOAN_REPAYMENT"), by=bookkeeper)
    among(payout).update(auto_accepted=True)
    assert not build_queue(customer).groups
    assert [(group.ids, group.unusual) for group in build_queue(customer, first=[payout.pk]).groups] == [
        ([payout.pk], 1)
    ]


def test_a_group_is_refused_whole_when_somebody_has_reviewed_part_of_it(payments, bookkeeper, analyst):
    correct(among(payments[2]), category("RENT"), by=analyst)
    with pytest.raises(ConflictError, match="analyst set this row to"):
        label_group([row.pk for row in payments], category("WAGES"), by=bookkeeper)
    assert Transaction.objects.reviewed().count() == 1


def test_the_queue_opens_on_my_own_customer_and_never_on_one_that_i_may_not_see(payments, bookkeeper, analyst, api_of):
    mine, other = payments[0].customer, make_customer("Larger")
    [hidden] = import_rows(other, weekly(1, "-900000.00", "QUORVEX", start=date(2026, 3, 2)))
    assert (next_customer(analyst), next_customer(bookkeeper)) == (other, mine)
    mine.assignees.add(analyst)
    assert next_customer(analyst) == mine

    api, url = api_of(bookkeeper), "/api/v1/review/groups/"
    assert api.get(url, {"customer": other.pk}).status_code == 400
    assert api.post(url, {"ids": [hidden.pk], "category": "RENT"}, format="json").status_code == 409
    for group in api.get(url).json()["results"]:
        assert api.post(url, {"ids": group["ids"], "category": "RENT"}, format="json").status_code == 201
    assert states(payments) == {("RENT", "person")}
    assert next_customer(bookkeeper) is None
    run_jobs()
    assert [(each["rows"], each["pending"]) for each in api.get("/api/v1/review/progress/").json()["results"]] == [
        (6, 0)
    ]


def test_every_page_draws_for_every_role(payments, bookkeeper, analyst, admin, auditor, client_of):
    correct(among(payments[0]), category("RENT"), by=bookkeeper)
    correct(among(payments[0]), category("WAGES"), by=analyst, note="Casual staff")
    pages = ["", "progress/", "spot-checks/", "disagreements/", "history/", "mine/", f"transactions/{payments[0].pk}/"]
    urls = [*(f"/review/{page}" for page in pages), "/rules/", "/categories/", "/categories/RENT/"]
    for user in (bookkeeper, analyst, admin, auditor):
        client = client_of(user)
        assert {client.get(url).status_code for url in [*urls, "/transactions/", "/transactions/toolbar/"]} == {200}
        assert ("data-give" in client.get("/review/").text) == (user in (bookkeeper, analyst))
