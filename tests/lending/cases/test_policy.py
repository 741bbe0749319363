from importlib import import_module

import pytest
from django.apps import apps

from casemanager.demo.past_loans import add_past_loans
from lending.cases import tasks
from lending.cases.decline_letters import letter
from lending.cases.models import Case
from lending.cases.replays import replay
from lending.policy.models import PolicyVersion
from lending.scoring.policy import EARLIER_DEFAULTS, Policy
from tests.factories import run_jobs
from tests.lending.cases.deciding import approve, decide, second_account

SMALL = {"when": "monthly_revenue < 100000", "then": "decline", "reason": "Revenue is under our minimum."}


@pytest.fixture
def post(api_of, admin):
    return lambda path="", **body: api_of(admin).post(f"/api/v1/policies/{path}", {"reason": "x"} | body, format="json")


def test_a_draft_names_the_past_and_open_cases_that_would_change_and_stores_nothing(make_case, analyst, post):
    past = approve(make_case(10_000), analyst).case
    passing, failing = make_case(20_000), make_case(300_000)
    Case.objects.filter(pk=past.pk).update(outcome="defaulted")
    versions = PolicyVersion.objects.count()
    tried = post("try/", rules=[SMALL]).json()
    assert [(one["case"], one["after"]) for one in tried["changed"]] == [(passing.pk, "decline"), (past.pk, "decline")]
    assert "monthly_revenue < 100000" in tried["changed"][0]["why"][0]
    assert [(tried[side]["lent"], tried[side]["defaults_caught"]) for side in ("before", "after")] == [
        ("30000.00", 0),
        ("0.00", 1),
    ]
    assert (PolicyVersion.objects.count(), Case.objects.get(pk=passing.pk).recommendation) == (versions, "approve")
    assert [one["case"] for one in post("try/", settings={"cover_floor": 0.3}).json()["changed"]] == [failing.pk]


def test_a_case_closed_before_facts_were_stored_is_still_tried(case, analyst, post):
    approve(case, analyst)
    facts = Case.objects.get().facts
    Case.objects.update(facts={})
    assert len(post("try/", rules=[SMALL]).json()["changed"]) == 1
    tasks.store_past_facts.enqueue(by=None)
    run_jobs()
    assert Case.objects.get().facts == facts


def test_open_cases_follow_a_rule_and_a_decision_freezes_it(case, analyst, post):
    assert post(rules=[SMALL]).status_code == 201
    assert post(settings={"cover_floor": 1.3}).json()["rules"] == [SMALL | {"product": ""}]
    run_jobs()
    assert Case.objects.get().recommendation == "decline"
    decision = decide(case, "decline", analyst)
    assert post(rules=[]).json()["rules"] == []
    assert [(one["when"], one["outcome"]) for one in decision.result["assessment"]["rules"]] == [
        (SMALL["when"], "decline")
    ]
    assert (replay(decision).matches, letter(decision).reasons) == (True, [SMALL["reason"]])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"when": "revenu < 1"}, "no feature called"),
        ({"when": 'amount > 1 and check_illion is "bad"'}, "Use one of clear, found, concern"),
        ({"when": 'grade is "A" or state != "Victoria"'}, "state is never"),
        ({"when": "profit_margin < 10"}, "write 10% as 0.1"),
        ({"then": "approve"}, "Then"),
        ({"whn": "x"}, "named whn"),
    ],
)
def test_a_bad_rule_is_named_and_changes_nothing(rule, message, post):
    for path in ("", "try/"):
        answer = post(path, rules=[SMALL, SMALL | rule])
        assert (answer.status_code, "Rule 2" in answer.text, message in answer.text) == (400, True, True)
    assert not PolicyVersion.objects.exists()


def test_the_page_tries_a_draft_on_the_samples_and_refuses_a_stale_edit(installed, admin, client_of, post):
    add_past_loans(5)
    client = client_of(admin)
    editor = client.get("/cases/policy/edit/").context["editor"]
    typed = {field.name: field.value() for field in editor.settings} | {"reason": "x", "based_on": 0}
    typed |= {"rules-TOTAL_FORMS": 1, "rules-INITIAL_FORMS": 0, "rules-0-when": "amount > 1", "rules-0-then": "decline"}
    assert "Defaults caught" in client.post("/cases/policy/try/", typed).text
    post(settings={"cover_floor": 2})
    assert "Somebody has changed the policy" in client.post("/cases/policy/edit/", typed).text
    assert PolicyVersion.objects.count() == 1


def test_the_case_page_gives_the_rules_and_the_next_step(make_case, analyst, client_of, post):
    def page(case):
        return client_of(analyst).get(case.get_absolute_url())

    post(rules=[SMALL | {"when": "amount > 200000"}])
    passing, failing, unpriced = map(page, (make_case(), make_case(300_000), make_case(amount=None)))
    assert [[step.words for step in one.context["next_steps"]] for one in (passing, failing, unpriced)] == [
        ["Record a decision"],
        ["Record a decision", "See the best offer"],
        ["Enter the amount asked for"],
    ]
    assert "1 of your rules passed" in passing.text
    assert "applies: amount is 300,000." in failing.text


def test_an_analyst_corrects_a_positions_kind_on_the_page(case, analyst, client_of):
    second_account(case, analyst, *((ago, -10, "PROSPA", "LOAN_REPAYMENT") for ago in (21, 14, 7)))
    client, url = client_of(analyst), f"/cases/{case.pk}/adjust/"
    assert 'value="vehicle:prospa"' in client.get(url, {"kind": "position", "target": "unsecured:prospa"}).text
    for kind, status in (("boat", 400), ("property", 302), ("vehicle", 302)):
        assert client.post(url, {"kind": "position", "target": f"{kind}:prospa", "reason": "x"}).status_code == status
    assert [one.subject for one in case.adjustments.all()] == ["Prospa, vehicle finance"]
    assert "<td>Vehicle finance" in client.get(case.get_absolute_url()).text


def test_an_upgraded_install_keeps_its_defaults_until_an_admin_saves_the_new_ones(admin, client_of):
    import_module("lending.cases.migrations.0007_keep_earlier_defaults").keep_earlier_defaults(apps, None)
    assert PolicyVersion.objects.in_force().policy == Policy(**EARLIER_DEFAULTS)
    client = client_of(admin)
    assert "Try the new defaults" in client.get("/cases/policy/").text
    settings = client.get("/cases/policy/edit/?defaults").context["editor"].settings
    client.post("/cases/policy/edit/", {field.name: field.value() for field in settings} | {"reason": "Accepted"})
    assert PolicyVersion.objects.in_force().policy == Policy()
    assert "Try the new defaults" not in client.get("/cases/policy/").text
