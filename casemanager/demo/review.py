"""Simulated review of the sample customers, so that training, evidence and every review page can be tried."""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction

from casemanager.demo.customers import SampleCustomer
from casemanager.demo.users import sample_user
from core.access.roles import Can, Role, users_who
from core.db import bulk
from transactions.learning.reclassify import reclassify
from transactions.ledger.labels import label, label_locked, lock
from transactions.ledger.models import Action, Category, Customer, Transaction
from transactions.review import notes, rules
from transactions.review.backlog import refresh_backlogs
from transactions.review.disagreements import record_disagreements
from transactions.review.models import Rule

LEAST_SURE, AT_RANDOM, QUESTIONS = 25, 75, 4


@transaction.atomic
def add_samples(samples: list[SampleCustomer]) -> None:
    """The first customer is left wholly to review. The rest get the simulator's true labels on some rows."""
    bookkeeper, colleague = sample_user(Role.BOOKKEEPER), sample_user(Role.BOOKKEEPER, 2)
    for sample in samples[1:]:
        _review(sample, by=bookkeeper)
    rows = Transaction.objects.filter(customer=samples[-1].customer)
    _disagree(rows.reviewed().filter(amount__lt=0).order_by("amount")[0], by=colleague)
    reclassify(Transaction.objects.filter(customer__in=[sample.customer for sample in samples[1:]]))
    _ask(samples[-1].customer, by=bookkeeper)
    _make_rule(samples[-1], by=bookkeeper)
    refresh_backlogs([sample.customer.pk for sample in samples])


def _review(sample: SampleCustomer, *, by: User) -> None:
    rows = lock(Transaction.objects.filter(customer=sample.customer))
    rows = rows.join(sample.rows.select("id", given="category"), on="id").sort("confidence", "id")
    rest = rows.slice(LEAST_SURE)
    chosen = pl.concat([rows.head(LEAST_SURE), rest.sample(min(AT_RANDOM, len(rest)), seed=0)])
    label_locked(chosen, by=by, kind=Action.Kind.IMPORT)


def _disagree(row: Transaction, *, by: User) -> None:
    other = Category.objects.for_amount(row.amount).exclude(pk=row.category_id).order_by("-role", "pk")
    second_opinion = other.filter(pk="OTHER_DEBIT").first() or other[0]
    note = "The description does not make it clear."
    record_disagreements(label(Transaction.objects.filter(pk=row.pk), second_opinion, by=by, note=note))


def _ask(customer: Customer, *, by: User) -> None:
    """A question for each of the first few colleagues, about the rows that the model is least sure of."""
    customer.assignees.add(*users_who(Can.REVIEW).filter(groups__name=Role.BOOKKEEPER))
    doubtful = Transaction.objects.filter(customer=customer).pending().order_by("confidence")[:QUESTIONS]
    for row, colleague in zip(doubtful, notes.colleagues(customer, of=by), strict=False):
        notes.ask(row, "Do you know what this one was for?", of=colleague, by=by)


def _make_rule(sample: SampleCustomer, *, by: User) -> None:
    """For the counterparty with most rows, among those whose rows all truly have one category."""
    stored = bulk.load(
        sample.customer.transactions.exclude(counterparty=None).filter(amount__lt=0), "id", "counterparty_id"
    )
    truth = stored.join(sample.rows.select("id", "category"), on="id").group_by("counterparty_id")
    steady = truth.agg(pl.len(), pl.col("category").first(), kinds=pl.col("category").n_unique()).filter(kinds=1)
    for counterparty, _, category, _ in steady.sort("len", "counterparty_id").tail(1).iter_rows():
        rules.save_rule(Rule(customer=sample.customer, counterparty_id=counterparty, category_id=category), by=by)
