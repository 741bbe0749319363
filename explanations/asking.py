"""Asking the model about stored rows.

A row is put to the version that classified it, with its customer's labels as they stand now. A reviewed row is asked
about without its own label, or any label that the same act gave, so that no label is ever evidence for itself.
"""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from django.db.models import QuerySet

from ml.explainers.inquiry import Inquiry
from transactions.learning.classifying import Context, context_of
from transactions.learning.live import classifier_of, live_classifier_version
from transactions.learning.models import ModelVersion
from transactions.ledger import bulk
from transactions.ledger.models import Action, Customer, Transaction

# An import is no single judgement, so it hides only the labels on rows with the same wording and direction.
SAME_IMPORTED = pl.concat_str("act", "text", pl.col("amount").sign(), separator=" ")
JUDGEMENT = pl.when(pl.col("act_kind") == Action.Kind.IMPORT.value).then(SAME_IMPORTED).otherwise(pl.col("act"))


class Asked(NamedTuple):
    version: ModelVersion
    inquiry: Inquiry


def ask(rows: QuerySet[Transaction]) -> Iterator[Asked]:
    """`rows` in batches that share a customer, a model version and the labels that may vote."""
    wanted = bulk.load(rows.order_by(), "id", "customer_id", "model_version_id").sort("customer_id", "id")
    for (customer,), theirs in wanted.group_by("customer_id", maintain_order=True):
        reviewed, history = _judged_context(customer)
        chosen = theirs.drop("customer_id").join(history, on="id", maintain_order="left")
        for (number,), of_version in chosen.group_by("model_version_id", maintain_order=True):
            version = _version(number, customer)
            classifier = classifier_of(version)
            for (judgement,), batch in of_version.group_by("judgement", maintain_order=True):
                own = classifier.own_bank(reviewed.filter(pl.col("judgement").ne_missing(judgement)))
                yield Asked(version, Inquiry(classifier, batch, own, history))


def ask_about(row: Transaction) -> Asked:
    return next(ask(Transaction.objects.filter(pk=row.pk)))


def _judged_context(customer: int) -> Context:
    """Each row that a person labelled has a `judgement`, which rows that were labelled together share."""
    own, history = context_of([customer])
    reviewed = Transaction.objects.reviewed().filter(customer=customer)
    acts = bulk.load(reviewed, "id", act="label__action_id", act_kind="label__action__kind").cast({"act": pl.String})
    judgements = own.join(acts, on="id").select("id", judgement=JUDGEMENT)
    return Context(*(rows.join(judgements, on="id", how="left", maintain_order="left") for rows in (own, history)))


def _version(number: int, customer: int) -> ModelVersion:
    stored = ModelVersion.objects.filter(pk=number, kind=ModelVersion.Kind.CLASSIFIER).first()
    return stored or live_classifier_version(sample=Customer.objects.get(pk=customer).is_sample)
