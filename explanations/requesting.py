"""Queueing slow explanations: every method on one row, or the exact one on all the rows of a customer."""

from django.contrib.auth.models import User
from django.db import transaction

from explanations import tasks
from explanations.asking import version_of
from explanations.models import SecondOpinion
from transactions.jobs.models import Job
from transactions.ledger.models import Customer, Transaction

METHOD_NAMES = {"exact": "Exact Shapley", "shap": "SHAP", "lime": "LIME", "gradients": "Integrated Gradients"}


def stored_opinion(row: Transaction, baseline: str) -> SecondOpinion | None:
    return SecondOpinion.objects.filter(transaction=row, version=version_of(row), baseline=baseline).first()


@transaction.atomic
def seek_opinion(row: Transaction, baseline: str, *, by: User) -> Job:
    """Queue the work, unless this user's earlier request is still under way."""
    opinion, _ = SecondOpinion.objects.get_or_create(transaction=row, version=version_of(row), baseline=baseline)
    if opinion.job and not opinion.job.is_finished and opinion.job.created_by == by:
        return opinion.job
    opinion.job = job = tasks.give_opinion.enqueue(by=by, opinion=opinion.pk)
    opinion.save(update_fields=["job"])
    return job


def explain_in_bulk(customer: Customer, *, by: User) -> Job:
    return bulk_job(customer, by=by, unfinished=True) or tasks.explain_customer.enqueue(by=by, customer=customer.pk)


def bulk_job(customer: Customer, *, by: User, unfinished: bool = False) -> Job | None:
    jobs = Job.objects.visible_to(by).filter(name=tasks.explain_customer.name, arguments__customer=customer.pk)
    return (jobs.unfinished() if unfinished else jobs).order_by("pk").last()
