from casemanager.demo.review import add_samples
from tests.factories import import_simulated
from transactions.ledger.models import Transaction
from transactions.review.models import Note, Rule


def test_samples_get_labels_a_rule_and_a_question_and_some_are_left_to_review(installed, analyst):
    untouched, reviewed = samples = import_simulated(2, months=2, is_sample=True)
    add_samples(samples)
    assert not Transaction.objects.filter(customer=untouched.customer).reviewed().exists()
    rows = Transaction.objects.filter(customer=reviewed.customer)
    assert set(rows.values_list("source", flat=True)) == {"person", "rule", "model"}
    assert Note.objects.open_questions().get().asked_of == analyst
    reviewed.customer.delete()
    assert not Rule.objects.exists()
