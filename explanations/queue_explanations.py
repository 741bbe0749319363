"""Queueing slow explanations: every method on one row, or the exact one on all the rows of a customer."""

from django.contrib.auth.models import User
from django.db import transaction

from core.jobs.models import Job
from explanations import tasks
from explanations.model_inputs import version_of
from explanations.models import AttributionComparison
from transactions.ledger.models import Customer, Transaction

METHOD_NAMES = {"exact": "Exact Shapley", "shap": "SHAP", "lime": "LIME", "gradients": "Integrated Gradients"}


def stored_attributions(row: Transaction, baseline: str) -> AttributionComparison | None:
    return AttributionComparison.objects.filter(transaction=row, version=version_of(row), baseline=baseline).first()


@transaction.atomic
def queue_attributions(row: Transaction, baseline: str, *, by: User) -> Job:
    """Queue the work, unless this user's earlier request is still under way."""
    comparison, _ = AttributionComparison.objects.get_or_create(
        transaction=row, version=version_of(row), baseline=baseline
    )
    if comparison.job and not comparison.job.is_finished and comparison.job.created_by == by:
        return comparison.job
    comparison.job = job = tasks.compare_attributions.enqueue(by=by, opinion=comparison.pk)
    comparison.save(update_fields=["job"])
    return job


def explain_in_bulk(customer: Customer, *, by: User) -> Job:
    return bulk_job(customer, by=by, unfinished=True) or tasks.explain_customer.enqueue(by=by, customer=customer.pk)


def bulk_job(customer: Customer, *, by: User, unfinished: bool = False) -> Job | None:
    jobs = tasks.explain_customer.jobs().visible_to(by).filter(arguments__customer=customer.pk)
    return (jobs.unfinished() if unfinished else jobs).order_by("pk").last()
