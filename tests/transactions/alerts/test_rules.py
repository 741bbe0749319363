import pytest

from casemanager.demo import alerts
from tests import factories
from transactions.alerts import fraud_labels, rulesets
from transactions.alerts.models import Alert, RuleSearch
from transactions.alerts.rule_features import label_counts
from transactions.learning.models import ModelVersion
from transactions.ledger.models import Transaction


def test_a_trial_counts_what_a_rule_would_flag_at_its_threshold(rows, analyst, api_of):
    fraud_labels.label_row(rows[-1], "fraud", by=analyst)
    api, url = api_of(analyst), "/api/v1/fraud-rules/try/"
    as_written = api.post(url, {"formula": "amount > 4000"}).json()
    stricter = api.post(url, {"formula": "amount > 4000", "threshold": 2 / 3}).json()

    assert (as_written["flagged"], as_written["caught"], as_written["examples"]) == (2, 1, [rows[-1].pk, rows[-2].pk])
    assert (stricter["in_effect"], stricter["flagged"], stricter["missed"]) == ("amount > 8000", 1, [rows[-1].pk])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"formula": 'channel is "atn"', "name": "A"}, "channel is never “atn”"),
        ({"formula": "amount > 1", "threshold": 1, "name": "A"}, "between 0 and 1"),
        ({"formula": "amount > 1"}, "Give the rule a name"),
    ],
)
def test_a_faulty_rule_is_not_proposed(fields, message, analyst, client_of):
    assert message in client_of(analyst).post("/alerts/rules/try/", fields).text
    assert not ModelVersion.objects.exists()


def test_proposals_build_on_one_another_and_leave_the_live_rules_alone(make_live, analyst, client_of, api_of):
    live, client = make_live({"Old": "amount > 1"}), client_of(analyst)
    client.post("/alerts/rules/try/", {"formula": "pace > 3", "threshold": 0.6, "name": "Fast"})
    api_of(analyst).post("/api/v1/fraud-rules/", {"formula": "weekday > 5", "name": "Weekend"})
    client.post("/alerts/rules/remove/", {"name": "Old"})

    proposed = rulesets.rules_of(rulesets.proposed_rules(sample=False))
    assert {name: rule.threshold for name, rule in proposed.items()} == {"Fast": 0.6, "Weekend": 0.5}
    assert rulesets.live_rules(sample=False) == live
    assert "Waiting for an admin" in client.get("/alerts/rules/").text


def test_too_few_labels_are_met_with_the_number_needed(rows, analyst, client_of):
    fraud_labels.label_row(rows[-1], "fraud", by=analyst)
    client = client_of(analyst)
    assert "so 19 more" in client.get("/alerts/rules/").text
    assert (
        "Add 19 more" in client.post("/alerts/searches/new/", {"effort": "quick", "max_complexity": 30, "seed": 0}).text
    )
    assert not RuleSearch.objects.exists()


@pytest.mark.slow
def test_the_samples_give_alerts_and_a_search_that_learns_from_decisions(installed, analyst, api_of):
    customers = factories.import_simulated(3, months=6, is_sample=True, scenarios=["fraud"])
    alerts.add_samples(customers)
    api, marked = api_of(analyst), label_counts(sample=True).fraud
    confirmed, dismissed, *undecided = Alert.objects.order_by("pk")
    api.post(f"/api/v1/alerts/{confirmed.pk}/confirm/")
    api.post(f"/api/v1/alerts/{dismissed.pk}/dismiss/")

    started = api.post("/api/v1/fraud-searches/", {"is_sample": True, "effort": "quick"}).json()
    factories.run_jobs()
    search = api.get(f"/api/v1/fraud-searches/{started['id']}/").json()

    assert undecided
    assert (search["rows"], search["frauds"]) == (Transaction.objects.count() - len(undecided), marked + 1)
    assert search["front"][-1]["f1"] > 0.5
    assert [rulesets.read_rule(found["rule"]).complexity for found in search["front"]] == [
        found["complexity"] for found in search["front"]
    ]
