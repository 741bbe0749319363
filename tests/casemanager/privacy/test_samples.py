import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from casemanager.demo.past_loans import add_past_loans
from casemanager.demo.tasks import remove_samples
from tests.casemanager.privacy.install import decide, traces
from tests.factories import import_rows, make_customer, run_jobs
from tests.labelling import give
from transactions.alerts.models import RuleSearch
from transactions.learning import datasets
from transactions.learning.versions import store_version
from transactions.ledger.models import Customer


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_removing_the_samples_leaves_nothing_of_them_whatever_was_decided(installed, analyst, admin, run):
    sample, real = make_customer("Quokka Cycles", is_sample=True), make_customer()
    import_rows(real, [("2026-04-01", "20.00", "TRANSFER FROM PELICAN EVENTS")])
    give(import_rows(sample, [("2026-04-01", "75.00", "TRANSFER FROM VEXMOOR")]), "INCOME_INVOICE", by=analyst)
    decide(sample, by=analyst)
    dataset = datasets.freeze(by=analyst, sample=True)
    version = store_version("classifier", b"a model", by=analyst, dataset=dataset, is_sample=True)
    add_past_loans(3)
    RuleSearch.objects.create(is_sample=True)

    remove_samples(by=admin)

    assert list(Customer.objects.all()) == [real]
    run_jobs()
    assert traces() == set()
    assert not default_storage.exists(version.file.name)
    flagged = [table for table in apps.get_models() if hasattr(table, "is_sample")]
    assert not [table for table in flagged if table.objects.filter(is_sample=True).exists()]
    assert run("verify").exit_code == 0
