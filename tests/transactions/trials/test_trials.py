import re
from itertools import product

import pytest
from django.urls import reverse

from core.errors import ConflictError, InputError
from tests import factories
from transactions.alerts import rulesets
from transactions.alerts.models import Alert
from transactions.learning.models import ModelVersion
from transactions.trials import lifecycle, tasks
from transactions.trials.models import Arm, Trial, TrialDecision

PAYEES = [f"{first}{second}VEX" for first, second in product(("QUOR", "ZAN", "BLY", "KRO", "MUL", "TRE"), "ABCDEFGH")]


@pytest.fixture
def rows(customer):
    return factories.import_rows(customer, [("2026-03-02", "-50.00", f"PAYMENT TO {name} PTY LTD") for name in PAYEES])


@pytest.fixture
def start(admin, analyst, bookkeeper):
    def start(subject="review", arms=(0, 3), per_arm=20, measure="time"):
        trial = lifecycle.start_trial(
            subject=subject, arms=arms, per_arm=per_arm, measure=measure, sample=False, by=admin
        )
        Trial.objects.filter(pk=trial.pk).update(seed="fixed")
        return trial

    return start


def queue(client, customer):
    return client.get(reverse("review:queue"), {"customer": customer.pk, "pages": 2})


def decide(client, group, **values):
    values = {"ids": group.joined_ids, "category": "RENT", "ticket": group.display.ticket, "seconds": 5} | values
    assert client.post(reverse("review:settle"), values).status_code == 200


def test_each_arm_shows_its_own_share_of_the_help_on_every_load(rows, customer, start, bookkeeper, client_of):
    start(arms=Arm.values)
    client = client_of(bookkeeper)
    page, again = queue(client, customer), queue(client, customer)
    arms = [group.display.arm for group in page.context["groups"]]
    assert arms == [group.display.arm for group in again.context["groups"]]
    signs = ("% sure<", "data-give", "group-reason", "?examples")
    shown = [
        tuple(sign in html.split("</li>")[0] for sign in signs) for html in page.text.split('<li class="group"')[1:]
    ]
    assert set(zip(arms, shown, strict=True)) == {
        (0, (False, False, False, False)),
        (1, (True, True, False, False)),
        (2, (True, True, True, False)),
        (3, (True, True, True, True)),
    }
    assert len(re.findall('data-category=""', page.text)) == arms.count(Arm.DATA)
    assert "A trial is on" in page.text
    assert "is in a trial" in bookkeeper.notices.get().text
    [familiar] = factories.import_rows(customer, [("2026-04-20", "-50.00", "VISA PURCHASE BUNNINGS 391000")])
    examples = client.get(reverse("explanations:reason", args=[familiar.pk]) + "?examples").text
    assert "of the vote" in examples
    assert "in general" not in examples


@pytest.mark.slow
def test_a_trial_takes_its_decisions_is_settled_blind_and_its_best_arm_becomes_the_default(
    rows, customer, start, bookkeeper, analyst, admin, client_of
):
    trial, client, settler, owner = start(), client_of(bookkeeper), client_of(analyst), client_of(admin)
    for number, group in enumerate(queue(client, customer).context["groups"][:42]):
        decide(client, group, seconds=(20 if group.display.shows_answer else 4) + number % 3)
    assert trial.decisions.count() == 40
    assert "A trial is on" not in queue(client, customer).text
    assert "Baseline" not in owner.get(trial.get_absolute_url()).text
    with pytest.raises(InputError, match="has finished"):
        lifecycle.adopt_arm(trial, Arm.DATA, by=admin)

    page = settler.get(reverse("trials:settle"))
    assert ("selected>Rent" in page.text, page.context["left"]) == (False, 40)
    for decision in trial.decisions.all():
        settler.post(f"{reverse('trials:settle')}?item={decision.pk}", {"answer": "RENT"})
    results = owner.get(trial.get_absolute_url()).text
    assert "Best: the data alone" in results
    assert "has its results" in admin.notices.get().text

    owner.post(trial.get_absolute_url(), {"arm": Arm.DATA})
    assert {group.display for group in queue(client, customer).context["groups"]} == {(Arm.DATA, "")}


def test_only_a_first_decision_on_the_row_shown_counts(rows, customer, start, bookkeeper, admin, client_of):
    trial, client = start(), client_of(bookkeeper)
    first, second, third, fourth, *_ = queue(client, customer).context["groups"]
    decide(client, first, seconds=9000)
    client.post(reverse("review:queue_undo"), {"action": first.example.labels.get().action_id})
    decide(client, first, category="UTILITIES")
    decide(client, second, ticket=third.display.ticket)
    decide(client, third, ticket="damaged")
    lifecycle.stop_trial(trial, by=admin)
    decide(client, fourth)
    assert list(trial.decisions.values_list("answer", "seconds")) == [("RENT", 300)]
    assert "has no results" in client_of(admin).get(trial.get_absolute_url()).text


def test_nobody_settles_their_own_decision_or_one_twice(rows, customer, start, analyst, make_user, client_of):
    start()
    client = client_of(analyst)
    assert "A trial is on" not in queue(client, customer).text  # No other analyst could settle theirs.
    other = make_user("analyst", "other")
    decide(client, queue(client, customer).context["groups"][0])
    decision = TrialDecision.objects.get()
    with pytest.raises(ConflictError):
        lifecycle.settle_decision(decision, "RENT", by=analyst)
    lifecycle.settle_decision(decision, "UTILITIES", by=other)
    with pytest.raises(ConflictError):
        lifecycle.settle_decision(decision, "RENT", by=other)


def test_a_trial_is_refused_without_two_arms_two_people_or_a_free_queue(installed, start):
    start()
    for options, cause in (
        ({}, "still running"),
        ({"arms": [1, 1]}, "two arms"),
        ({"subject": "alerts"}, "someone else"),
    ):
        with pytest.raises(InputError, match=cause):
            start(**options)


@pytest.mark.slow
def test_alerts_take_part_and_a_trial_whose_rows_are_gone_still_finishes(
    customer, start, analyst, make_user, client_of
):
    version = rulesets.propose({"Any payment": rulesets.read_rule("amount > 1")}, sample=False, by=None)
    ModelVersion.objects.filter(pk=version.pk).update(status="live")
    factories.import_rows(customer, [("2026-03-02", "-50.00", name) for name in PAYEES[:40]])
    make_user("analyst", "other")
    trial, client, shown = start("alerts", arms=Arm.values, per_arm=10), client_of(analyst), set()
    assert "Any payment" not in client.get(reverse("alerts:list")).text
    for alert in Alert.objects.all():
        page = client.get(alert.get_absolute_url())
        display = page.context["shown"]
        shown.add((display.arm, *(sign in page.text for sign in ("rules suggest", "Any payment", "amount [50]"))))
        client.post(alert.get_absolute_url(), {"verdict": "genuine", "ticket": display.ticket})
    assert shown == {(0, False, False, False), (1, True, False, False), (2, False, True, False), (3, False, True, True)}
    assert set(trial.decisions.values_list("suggested", "answer")) == {("fraud", "genuine")}

    trial.decisions.all().delete()
    tasks.finish_settled.enqueue(by=None)
    factories.run_jobs()
    assert "No arm was clearly best" in client.get(trial.get_absolute_url()).text
