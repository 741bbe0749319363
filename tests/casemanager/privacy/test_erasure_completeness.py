"""What a kill, a restore, a dispute or a fitted model would keep of a customer."""

from datetime import timedelta
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from casemanager.privacy import erase_customer, erase_from_models, orphan_files
from casemanager.privacy.models import Erasure
from casemanager.privacy.tasks import erase_restored_customers
from lending.cases.models import Case
from lending.cases.tasks import fit_scorecard
from tests.casemanager.privacy.install import import_extract
from tests.factories import import_rows, make_customer
from transactions.imports.publishing import replace_rows
from transactions.learning.versions import store_version
from transactions.ledger.models import Customer


def test_a_file_that_was_never_committed_is_deleted_once_it_cannot_be(db, settings, monkeypatch):
    committed = store_version("scorecard", b"points", by=None).file.name
    orphan = default_storage.save("models/orphan", ContentFile(b"patterns"))
    (Path(settings.MEDIA_ROOT) / "models" / "another-databases").touch()
    orphan_files.delete_orphans(atomic=transaction.atomic)
    assert default_storage.exists(orphan)

    monkeypatch.setattr(orphan_files, "COMMITTED_WITHIN", timedelta(seconds=-1))
    orphan_files.delete_orphans(atomic=transaction.atomic)
    assert set(default_storage.listdir("models")[1]) == {Path(committed).name, "another-databases"}
    assert not list(Path(settings.MEDIA_ROOT).glob("saving/*/*"))


def test_a_restored_customer_is_erased_again_and_a_new_one_with_their_id_is_not(db):
    customer = make_customer()
    erase_customer.delete_customer(erase_customer.begin(customer, by=None))
    Erasure.objects.all().delete()
    Customer.objects.create(pk=customer.pk, name="Somebody else")
    assert erase_restored_customers() is None

    Customer.objects.update(created_at=customer.created_at)
    assert erase_restored_customers() == Erasure.objects.get(customer_id=customer.pk).job


def test_a_scorecard_is_fitted_again_only_without_a_customer_whose_loan_it_learned_from(db):
    borrower, other = make_customer("Borrower"), make_customer("Other")
    case = Case.objects.create(customer=borrower, amount=5000_00, term_months=12, rate=10)
    store_version("scorecard", b"points", by=None, status="live", settings={"cases": [case.pk]})
    for customer, fits in [(other, 0), (borrower, 1)]:
        erase_customer.delete_customer(erasure := erase_customer.begin(customer, by=None))
        erase_from_models.refit_scorecard(erasure)
        assert fit_scorecard.jobs().count() == fits


def test_a_renamed_customers_lines_leave_a_shared_file_though_all_were_set_aside(installed):
    shared, gone, _ = import_extract()
    [winning] = import_rows(gone, [("2026-05-01", "5.00", "CHEQUE")], account="Other")
    replace_rows([row.pk for row in shared.transactions.filter(customer=gone)], winning.statement)
    Customer.objects.filter(pk=gone.pk).update(name="Renamed Since")
    erase_customer.delete_customer(erase_customer.begin(gone, by=None))
    shared.refresh_from_db()
    with shared.file.open() as file:
        assert b"zephyr" not in file.read().lower()
