from datetime import timedelta

import pytest
from django.utils import timezone

from casemanager.demo import governance
from casemanager.demo.jobs import sample_jobs
from casemanager.demo.tasks import add_later_samples, queue_samples, remove_samples
from core.jobs.models import Job
from core.jobs.runner import claim_next, run_in_process
from explanations.models import ExternalPredictions
from explanations.tasks import match_predictions
from tests.factories import import_rows, make_customer
from transactions.ledger.models import Customer, Transaction
from transactions.review.tasks import count_backlogs


@pytest.mark.slow
def test_a_second_attempt_starts_afresh_and_leaves_nothing_to_review(installed, monkeypatch):
    monkeypatch.setattr("casemanager.demo.cases.add_loan_book", lambda: None)
    monkeypatch.setattr("casemanager.demo.borrowers.add_borrowers", lambda: None)
    for name, fewer in {"CUSTOMERS_PER_GROUP": 1, "MONTHS": 2, "INDUSTRIES": ["Grocer"]}.items():
        monkeypatch.setattr(governance, name, fewer)
    first = make_customer("Quokka Cycles", is_sample=True)
    import_rows(first, [(str(timezone.localdate() - timedelta(days=3)), "75.00", "TRANSFER FROM VEXMOOR")])
    job = add_later_samples.enqueue(by=None, sample=True)
    half_added = make_customer("Left by the first attempt", is_sample=True)

    run_in_process(Job.objects.filter(pk=job.pk))
    run_in_process(match_predictions.jobs())

    assert sample_jobs().filter(name="explanations.run_study").count() == 2
    assert not sample_jobs().waiting()
    added = Customer.objects.exclude(pk=first.pk)
    assert [customer.is_sample for customer in added] == [True, True]
    assert half_added not in added
    assert list(Transaction.objects.unreviewed().values_list("customer", flat=True)) == [first.pk]
    rival = ExternalPredictions.objects.get(is_sample=True)
    assert rival.matched == rival.rows > 100


def test_the_samples_are_queued_once_and_no_worker_takes_them_from_real_work(installed, admin):
    queue_samples()
    queue_samples()
    real = count_backlogs.enqueue(by=admin)
    assert (sample_jobs().count(), claim_next("bulk").job) == (1, real)
    remove_samples(by=admin)
    queue_samples()
    assert not sample_jobs()
