"""Building the model inputs that are needed to explain stored rows.

A row is explained by the version that classified it, with its customer's current labels. For a labelled row, the labels
of its own judgement are left out, so that it is never evidence for itself.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
from django.db.models import QuerySet

from core.db import bulk
from core.errors import InputError
from core.memo import Memo
from ml.behaviour.facts import with_behaviour
from ml.explainers.inputs import ModelQuery
from transactions.learning.classify import CustomerContext, own_rows
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.learning.models import ModelVersion
from transactions.ledger.frames import load_rows
from transactions.ledger.judgements import judgement_column
from transactions.ledger.models import Account, Customer, Transaction
from transactions.ledger.row_versions import rows_version

if TYPE_CHECKING:
    from ml.pnn.classifier import Classifier

_histories: Memo[pl.DataFrame] = Memo(latest=3)


class VersionedInputs(NamedTuple):
    version: ModelVersion
    query: ModelQuery


def batched_inputs(rows: QuerySet[Transaction]) -> Iterator[VersionedInputs]:
    """Yield `rows` in batches that share a customer, a model version and a judgement."""
    wanted = bulk.load(rows.order_by(), "id", "customer_id", "model_version_id").sort("customer_id", "id")
    for (customer,), customer_rows in wanted.group_by("customer_id", maintain_order=True):
        context = _context_with_judgements([customer])
        chosen = customer_rows.drop("customer_id").join(context.history, on="id", maintain_order="left")
        for (number,), of_version in chosen.group_by("model_version_id", maintain_order=True):
            version = _version(number, customer)
            classifier = classifier_of(version)
            for batch in of_version.partition_by("judgement"):
                yield VersionedInputs(version, _leave_judgement_out(classifier, batch, context))


def inputs_for(*rows: Transaction) -> VersionedInputs:
    """The inputs for a few rows, in the given order, using the first row's model version."""
    context = _context_with_judgements([row.customer_id for row in rows])
    chosen = pl.DataFrame({"id": [row.pk for row in rows]}).join(context.history, on="id", maintain_order="left")
    if len(chosen) < len(rows):
        raise InputError("That transaction is no longer there.")
    version = version_of(rows[0])
    return VersionedInputs(version, _leave_judgement_out(classifier_of(version), chosen, context))


def version_of(row: Transaction) -> ModelVersion:
    return _version(row.model_version_id, row.customer_id)


def _leave_judgement_out(classifier: "Classifier", rows: pl.DataFrame, context: CustomerContext) -> ModelQuery:
    others = context.own.join(rows, on="judgement", how="anti", maintain_order="left")
    return ModelQuery(classifier, rows, classifier.own_bank(others), context.history)


def _context_with_judgements(customers: list[int]) -> CustomerContext:
    """The customers' context with a `judgement` column, which is null for unlabelled rows."""
    stored = Transaction.objects.ready().filter(customer__in=customers)
    history = _history_with_behaviour(sorted(set(customers)))
    judgement = judgement_column(stored, merge_imported_repeats=True)
    history = history.with_columns(pl.when(pl.col("label_id").is_not_null()).then(judgement))
    return CustomerContext(own_rows(history, stored).drop("behaviour"), history)


def _history_with_behaviour(customers: list[int]) -> pl.DataFrame:
    """A reviewer opens one customer's rows in turn, and each needs the others, so all are kept until one changes."""
    accounts = Account.objects.filter(customer__in=customers).order_by("pk")
    details = tuple(accounts.values_list("pk", "name", "type", "bank", "customer__industry"))
    stored = Transaction.objects.ready().filter(customer__in=customers)
    return _histories.get((*map(rows_version, customers), details), lambda: with_behaviour(load_rows(stored)))


def _version(pk: int, customer: int) -> ModelVersion:
    stored = ModelVersion.objects.classifiers().filter(pk=pk).first()
    return stored or live_classifier_version(sample=Customer.objects.get(pk=customer).is_sample)
