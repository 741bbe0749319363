import pytest

from tests.factories import import_rows, make_customer, run_jobs
from transactions.enrichment import counterparties
from transactions.enrichment.list_entries import save_entry
from transactions.enrichment.models import ListEntry
from transactions.ledger.labels import label
from transactions.ledger.models import Category, Transaction


@pytest.fixture
def parties(customer):
    names = ["PRSPA", "PROSPA ADVANCE", "KESTREL FITOUTS", "KESTREL FITO"]
    rows = import_rows(customer, [("2026-03-02", "-90.00", f"Direct Debit 1 {name} 77") for name in names])
    return [row.counterparty for row in rows]


def first_row():
    return Transaction.objects.order_by("line").values_list("counterparty__name", "kind").first()


def test_a_merge_moves_stored_and_later_rows_and_can_be_undone(customer, parties, analyst, client_of):
    misspelt, lender = parties[:2]
    client = client_of(analyst)
    assert "Its 1 transaction" in client.get(f"/enrichment/counterparties/{misspelt.pk}/merge/?into={lender.pk}").text
    client.post(f"/enrichment/counterparties/{misspelt.pk}/merge/", {"into": lender.pk})
    run_jobs()
    assert first_row() == ("Prospa", "lender")
    assert import_rows(customer, [("2026-04-02", "-90.00", "PRSPA 78")])[0].counterparty == lender

    client.post(f"/enrichment/counterparties/{misspelt.pk}/separate/")
    run_jobs()
    assert Transaction.objects.filter(counterparty=misspelt, kind="business").count() == 2


def test_merges_form_no_chain_and_no_loop(parties, analyst, api_of):
    def merge(party, into):
        return api_of(analyst).post(f"/api/v1/counterparties/{party.pk}/merge/", {"into": into.pk}).status_code

    a, b, c, _ = parties
    assert [merge(a, a), merge(a, b), merge(b, a), merge(b, c)] == [400, 202, 409, 202]
    run_jobs()
    assert Transaction.objects.filter(counterparty=c).count() == 3


def test_a_new_name_shows_and_later_rows_still_join_it(customer, parties, analyst, api_of):
    api_of(analyst).patch(f"/api/v1/counterparties/{parties[0].pk}/", {"name": "Our lender"})
    assert import_rows(customer, [("2026-04-02", "-90.00", "PRSPA 78")])[0].counterparty.name == "Our lender"
    assert [found["name"] for found in api_of(analyst).get("/api/v1/counterparties/?q=our").json()["results"]] == [
        "Our lender"
    ]


def test_the_list_filters_by_kind_and_a_page_suggests_the_name_that_was_cut(parties, analyst, client_of):
    client = client_of(analyst)
    lenders = client.get("/enrichment/?kind=lender").text
    assert "Prospa" in lenders
    assert "Kestrel" not in lenders
    assert f"?into={parties[2].pk}" in client.get(f"/enrichment/counterparties/{parties[3].pk}/").text


def test_a_row_shows_other_customers_labels_without_their_names_or_samples(parties, bookkeeper, analyst, client_of):
    for name, is_sample, code in [("Secret Pty Ltd", False, "RENT"), ("Sample", True, "TAX")]:
        other = make_customer(name, is_sample=is_sample)
        import_rows(other, [("2026-03-02", "-5.00", "KESTREL FITOUTS 12 secret")])
        label(other.transactions.all(), Category.objects.get(code=code), by=analyst)
    mine = Transaction.objects.filter(counterparty=parties[2]).order_by("pk").first()
    panel = client_of(bookkeeper).get(f"/transactions/{mine.pk}/counterparty/").text
    assert "<td>Rent</td>" in panel
    assert "<td>Tax</td>" not in panel
    assert "secret" not in panel.lower()


@pytest.mark.parametrize("listed", ["Zed Money", "Kestrel Fitouts", "Kestrel", "Prspa"])
def test_listing_any_name_of_a_merged_and_renamed_counterparty_lists_all_of_it(customer, parties, listed):
    misspelt, _, main, cut = parties
    for party in (misspelt, cut):
        counterparties.merge(party, into=main, by=None)
    counterparties.rename(main, "Zed Money", by=None)
    run_jobs()
    save_entry(ListEntry(name=listed, kind="lender"), by=None)
    run_jobs()
    import_rows(customer, [("2026-04-02", "-90.00", "Direct Debit 1 KESTREL FITO 78")])
    rows = Transaction.objects.exclude(description__contains="PROSPA")
    assert list(rows.values_list("counterparty__name", "kind")) == [("Zed Money", "lender")] * 4


def test_a_merge_or_a_name_that_touches_no_list_does_not_enrich_every_customer_again(parties):
    misspelt, _, main, _ = parties
    save_entry(ListEntry(name="Corner Larder", kind="grocer"), by=None)
    run_jobs()
    counterparties.rename(main, "Zed Money", by=None)
    assert counterparties.merge(misspelt, into=main, by=None).arguments == {"counterparty": misspelt.pk}
