from datetime import date, timedelta

import pytest

from casemanager.governance.promotion import promote
from tests import factories
from transactions.alerts import rulesets

USUAL = [(date(2026, 3, 1) + timedelta(days=day), f"-{100 + day}.50", "BIDFOOD PTY LTD") for day in range(8)]
LARGE = [("2026-03-20", "-9000.00", "TRANSFER TO Q ZEBEDEE <b>"), ("2026-03-21", "-7000.00", "TRANSFER TO J MORROW")]


@pytest.fixture
def make_live(installed, admin):
    def make(rules, *, sample=False):
        version = rulesets.propose(
            {name: rulesets.read_rule(text) for name, text in rules.items()}, sample=sample, by=None
        )
        promote(version, by=admin, reason="Tried on stored rows.", override=True)
        return version

    return make


@pytest.fixture
def rows(customer):
    """Eight usual payments and then two large ones, imported before any rule was live."""
    return factories.import_rows(customer, USUAL + LARGE)


@pytest.fixture
def alerts(customer, make_live):
    """The open alerts on those two large payments, which came in a second statement."""
    make_live(
        {"Large and new": 'times_usual > 20 and new_counterparty is "yes"', "Huge": "amount > 8000 or weekday = 9"}
    )
    factories.import_rows(customer, USUAL)
    return [row.alert for row in factories.import_rows(customer, LARGE)]
