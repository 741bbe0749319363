import polars as pl
import pytest

from tests.factories import import_rows, import_simulated
from transactions.learning.classify import load_customer_context
from transactions.learning.live import live_classifier
from transactions.learning.reclassify import _write, reclassify
from transactions.ledger.labels import label
from transactions.ledger.models import Category, Transaction

WEEKLY = [(f"2026-03-{day:02}", "-80.00", "DIRECT DEBIT QUOKKA HOLDINGS") for day in (2, 9, 16, 23)]


@pytest.fixture
def corrected(customer, bookkeeper):
    """Four rows of one payee, of which the first has been given the category that is returned with them."""
    rows = import_rows(customer, WEEKLY)
    category = Category.objects.for_amount(-1).exclude(pk=rows[0].predicted_id).first()
    label(Transaction.objects.filter(pk=rows[0].pk), category, by=bookkeeper)
    return rows, category


def test_one_correction_carries_the_payee_but_not_a_rule(corrected):
    rows, category = corrected
    Transaction.objects.filter(pk=rows[1].pk).update(source="rule")
    assert reclassify(Transaction.objects.all()) == 2
    stored = list(Transaction.objects.order_by("line").values_list("category", "predicted"))
    old, new = rows[0].predicted_id, category.code
    assert stored == [(new, old), (old, new), (new, new), (new, new)]
    assert reclassify(Transaction.objects.all()) == 0


def test_a_label_given_meanwhile_is_kept(corrected, bookkeeper, monkeypatch):
    rows, _ = corrected
    write = _write

    def label_first(said):
        monkeypatch.undo()
        label(Transaction.objects.filter(pk=rows[3].pk), rows[3].predicted, by=bookkeeper)
        write(said)

    monkeypatch.setattr("transactions.learning.reclassify._write", label_first)
    reclassify(Transaction.objects.all())
    kept = Transaction.objects.get(pk=rows[3].pk)
    assert (kept.source, kept.category_id, kept.confidence) == ("person", rows[3].predicted_id, rows[3].confidence)


def test_the_context_reproduces_the_stored_answers(installed):
    (sample,) = import_simulated(months=1)
    reclassify(Transaction.objects.all())
    own, history = load_customer_context([sample.customer.pk], "confidence")
    again = live_classifier().predict(history, own=own, history=history)
    assert again.confidence == pytest.approx(history["confidence"].to_numpy(), abs=1e-6)


@pytest.mark.slow
def test_merged_and_retired_categories_are_never_given(installed):
    import_simulated(3, months=1)
    before = pl.DataFrame(list(Transaction.objects.order_by("pk").values("amount", "category")))
    spending = before.filter(pl.col("amount") < 0)["category"].value_counts().sort("count", "category", descending=True)
    merged, kept, retired = spending["category"][:3]
    Category.objects.filter(pk=merged).update(is_retired=True, merged_into=kept)
    Category.objects.filter(pk=retired).update(is_retired=True)
    reclassify(Transaction.objects.all())
    after = pl.Series(list(Transaction.objects.order_by("pk").values_list("category", flat=True)))
    assert not {merged, retired} & {*after, *Transaction.objects.values_list("runner_up", flat=True)}
    expected = before["category"].replace(merged, kept)
    assert (after == expected).filter(expected == kept).mean() > 0.9
    assert (after == expected).filter(expected != retired).mean() > 0.95
