"""The dashboard, datasets, auto-accept and explanations agree on what one judgement is."""

import polars as pl
import pytest

from explanations.model_inputs import inputs_for
from tests.factories import import_rows
from transactions.learning.datasets import freeze
from transactions.ledger.labels import label_locked, lock
from transactions.ledger.models import Action, Transaction
from transactions.review.undo_actions import undo

Kind = Action.Kind


@pytest.fixture
def counts(admin, analyst, client_of):
    """The judgements that the dashboard, a new dataset's page and the auto-accept page each report."""
    client = client_of(admin)

    def on_pages():
        dataset = client.get(freeze(by=analyst).get_absolute_url()).context["dataset"]
        [(_, for_auto_accept, _)] = client.get("/review/auto-accept/").context["versions"]
        return [client.get("/evidence/").context["found"]["labels"], dataset.summary["judgements"], for_auto_accept]

    return on_pages


def own_labels_voting_on(row):
    (explanation,) = inputs_for(row).query.explain()
    return sum(voter.count for voter in explanation.evidence if voter.bank == "own")


@pytest.mark.parametrize("kind", Action.GROUP_KINDS)
def test_a_group_counts_once_for_each_customer_and_counterparty(rows, other_customer, give, counts, kind):
    others = import_rows(other_customer, [("2026-03-04", "-310.00", rows[2].description)])
    give([*rows[2:6], *others], "RENT", kind)
    assert counts() == [3, 3, 3]


def test_a_row_leaves_its_group_when_it_is_corrected_and_returns_on_undo(rows, give, counts):
    give(rows[2:5], "RENT", Kind.GROUP)
    assert (counts(), own_labels_voting_on(rows[2])) == ([1, 1, 1], 0)
    correction = give([rows[2]], "RENT")
    assert (counts(), own_labels_voting_on(rows[2])) == ([2, 2, 2], 2)
    undo(correction, by=correction.by)
    assert (counts(), own_labels_voting_on(rows[2])) == ([1, 1, 1], 0)


def test_single_labels_become_one_judgement_when_a_group_label_replaces_them(rows, give, counts):
    for row in rows[2:5]:
        give([row], "RENT")
    assert counts() == [3, 3, 3]
    give(rows[2:5], "TAX", Kind.BULK)
    assert counts() == [1, 1, 1]


def test_each_category_that_one_action_gives_is_a_judgement(rows, analyst, counts):
    locked = lock(Transaction.objects.filter(pk__in=[row.pk for row in rows[2:5]]))
    label_locked(locked.with_columns(given=pl.Series(["RENT", "RENT", "TAX"])), by=analyst, kind=Kind.BULK)
    assert counts() == [2, 2, 2]


def test_enriching_a_row_again_does_not_split_its_judgement(rows, give, counts):
    give(rows[2:5], "RENT", Kind.GROUP)
    Transaction.objects.filter(pk=rows[2].pk).update(counterparty=rows[5].counterparty)
    assert counts() == [1, 1, 1]


def test_a_wording_that_a_file_repeats_neither_proves_a_threshold_nor_explains_itself(rows, give, counts):
    give(rows[2:5], "RENT", Kind.IMPORT)
    assert (counts(), own_labels_voting_on(rows[2])) == ([3, 3, 1], 0)
