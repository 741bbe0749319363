import pytest

from tests import factories
from transactions.alerts import rulesets
from transactions.alerts.default_rules import DEFAULT_RULES, install_default_rules
from transactions.alerts.models import Alert

SHOPS = ["ALDER", "BIRCH", "CEDAR", "DAPHNE", "ELMWOOD", "FIRTH"]
PATTERNS = {
    "Deposits taken straight out as cash": [
        [
            (f"2026-03-{day}", "5000.00", "TRANSFER FROM J MORROW"),
            (f"2026-03-{day}", "-4800.00", "CASH WITHDRAWAL BRANCH"),
        ]
        for day in (10, 17, 24)
    ],
    "Cash just under the reporting limit": [[(f"2026-03-{day}", "9500.00", "CASH DEPOSIT")] for day in (10, 12, 20)],
    "A card being tested": [[("2026-03-10", "-1.10", f"VISA PURCHASE {shop} ONLINE")] for shop in SHOPS],
}


@pytest.mark.parametrize("rule", DEFAULT_RULES)
def test_a_default_rule_waits_for_its_pattern_to_repeat(rule, customer):
    install_default_rules()
    *earlier, last = PATTERNS[rule]
    factories.import_rows(customer, [row for rows in earlier for row in rows])
    assert not Alert.objects.exists()
    factories.import_rows(customer, last)
    assert [alert.rule_names for alert in Alert.objects.all()] == [rule]


def test_the_defaults_never_replace_a_lenders_own_rules(make_live):
    own = make_live({"Huge": "amount > 8000"})
    install_default_rules()
    assert rulesets.live_rules(sample=False) == own


def test_round_trips_are_counted_for_a_rule_of_ones_own(customer, make_live):
    make_live({"Sent back": "round_trips >= 2"})
    legs = [(10, 1), (12, -1), (13, 1), (20, -1), (21, 1), (22, -1)]  # The second payment waits too long.
    rows = factories.import_rows(
        customer, [(f"2026-03-{day}", f"{way * 6000}.00", "KESTREL PTY LTD") for day, way in legs]
    )
    assert Alert.objects.get().transaction == rows[-1]
