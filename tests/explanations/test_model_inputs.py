from unittest import mock

from explanations import model_inputs
from ml.behaviour.facts import with_behaviour
from tests.factories import import_simulated
from transactions.ledger.frames import load_rows
from transactions.ledger.models import Account


def test_behaviour_is_found_once_for_a_customer_until_an_account_changes(installed):
    [sample] = import_simulated(months=2)
    stored = sample.customer.transactions.order_by("pk")

    def behaviour_of(*places):
        return [model_inputs.inputs_for(stored[place]).query.rows["behaviour"].item() for place in places]

    with mock.patch.object(model_inputs, "with_behaviour", wraps=with_behaviour) as finding:
        before = behaviour_of(3, 4)
        assert (before, finding.call_count) == (with_behaviour(load_rows(stored))["behaviour"][3:5].to_list(), 1)
        Account.objects.update(type="household")
        assert behaviour_of(3, 4) != before
