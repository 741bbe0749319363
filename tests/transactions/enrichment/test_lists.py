import pytest
from django.utils import timezone

from core.jobs.models import Job
from ml.enrichment.lists import default_lists
from tests.factories import import_rows, run_jobs
from transactions.enrichment.enrich import enrich_rows
from transactions.enrichment.lists import install_default_lists
from transactions.enrichment.models import ListEntry
from transactions.enrichment.tasks import enrich_stored
from transactions.imports import store_rows
from transactions.ledger.customers import save_customer
from transactions.ledger.labels import label
from transactions.ledger.models import Category, Transaction


@pytest.fixture(autouse=True)
def lists(installed):
    install_default_lists()


def test_a_new_name_reaches_stored_rows_and_leaves_their_labels(customer, admin, bookkeeper, client_of):
    (row,) = import_rows(customer, [("2026-03-02", "-90.00", "Direct Debit 1 ZEPHYRLINE CAPI 77")])
    label(Transaction.objects.all(), Category.objects.get(code="RENT"), by=bookkeeper)

    form = {"name": "Zephyrline Capital", "kind": "lender", "is_active": "on"}
    assert "is saved" in client_of(admin).post("/enrichment/lists/new/", form, follow=True).text
    run_jobs()

    row.refresh_from_db()
    assert (row.kind, row.counterparty.key, row.category_id) == ("lender", "zephyrline capital", "RENT")


def test_a_name_that_is_listed_during_an_import_reaches_its_rows(customer, monkeypatch):
    def list_it_meanwhile(*args, **options):
        enriched = enrich_rows(*args, **options)
        ListEntry.objects.create(name="Zephyrline Capital", kind="lender", changed_at=timezone.now())
        job = enrich_stored.enqueue(by=None)
        Job.objects.filter(pk=job.pk).update(status=Job.Status.DONE, finished_at=timezone.now())
        return enriched

    monkeypatch.setattr(store_rows, "enrich_rows", list_it_meanwhile)
    (row,) = import_rows(customer, [("2026-03-02", "-90.00", "Direct Debit 1 ZEPHYRLINE CAPITAL 77")])
    run_jobs()

    row.refresh_from_db()
    assert row.kind == "lender"


def test_a_default_that_is_turned_off_stays_off_with_its_spellings(customer, admin, api_of):
    ondeck = ListEntry.objects.get(name="OnDeck")
    assert api_of(admin).patch(f"/api/v1/list-entries/{ondeck.pk}/", {"is_active": False}).status_code == 200
    install_default_lists()

    (row,) = import_rows(customer, [("2026-03-02", "-90.00", "ON DECK CAPITAL 77")])
    assert row.kind == "business"


def test_untouched_entries_follow_the_defaults():
    ListEntry.objects.filter(name="Prospa").update(kind="grocer")
    ListEntry.objects.create(name="Dropped", folded_name="dropped", kind="lender")
    install_default_lists()
    assert set(ListEntry.objects.values_list("name", "kind")) == {entry[:2] for entry in default_lists().entries}


@pytest.mark.parametrize(("name", "cause"), [("PROSPA", "already on the lists"), ("12 34", "a letter")])
def test_an_unusable_name_is_refused(admin, api_of, name, cause):
    response = api_of(admin).post("/api/v1/list-entries/", {"name": name, "kind": "lender"})
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_run_of_edits_shares_one_pass(admin, api_of):
    for name in ("Quillon", "Varnesh"):
        assert (
            api_of(admin).post("/api/v1/list-entries/", {"name": name, "kind": "lender"}, format="json").status_code
            == 201
        )
    assert enrich_stored.jobs().count() == 1


def test_naming_an_owner_tags_the_rows_already_stored(customer):
    (row,) = import_rows(customer, [("2026-03-02", "-900.00", "Transfer to Ann Lee")])
    customer.owners = "Ann Lee"
    save_customer(customer, by=None)
    run_jobs()
    assert (row.tag, Transaction.objects.get().tag) == ("", "owner")
