import polars as pl
import pytest
from django.urls import reverse

from casemanager.governance import tasks, validation
from casemanager.governance.models import Incident, Validation
from casemanager.governance.pareto_front import measured_versions
from casemanager.governance.promotion import promote
from casemanager.governance.validation import validate
from lending.cases.models import Case, ProtectedAttribute
from tests.factories import import_simulated, run_jobs
from tests.labelling import give
from transactions.alerts import rulesets
from transactions.ledger.models import Customer, Transaction

PAGES = ("overview", "history", "limits", "fairness", "choose", "default_report", "drift", "incidents")
STRONG = {"cover": 3, "margin": 0.3, "buffer": 60, "overdrawn": 0, "dishonours": 0, "lenders": 0}


@pytest.fixture
def book(installed):
    """Loans in which women's cover is low, though they repay as often as men do."""
    for number, customer in enumerate(Customer.objects.bulk_create(Customer(name=f"Firm {n}") for n in range(160))):
        sex = "female" if number % 2 else "male"
        features = STRONG | ({"cover": 0.5} if sex == "female" else {})
        outcome = "defaulted" if number % 10 < 2 else "repaid"
        terms = {"status": "approved", "term_months": 12, "rate": 10}
        Case.objects.create(customer=customer, score=50, features=features, outcome=outcome, **terms)
        ProtectedAttribute.objects.create(customer=customer, name="sex", value=sex)
        ProtectedAttribute.objects.create(customer=customer, name="age", value="71" if number == 0 else "30")


def test_an_unfair_scorecard_opens_one_incident_and_names_its_proxy(book, analyst, client_of):
    client = client_of(analyst)
    for _ in range(2):
        client.post(reverse("governance:default_report"))
        run_jobs()
    validation = Validation.objects.latest("pk")
    by_sex, by_age = validation.fairness
    assert (validation.fairness_verdict, by_sex["odds"]["value"]) == ("breach", 1)
    assert by_sex["proxies"] == [["Debt service cover", pytest.approx(1)]]
    assert ([group["name"] for group in by_age["groups"]], by_age["not_shown"]) == (["25 to 39"], 1)
    assert "by sex" in client.get(Incident.objects.get().url).text


def test_with_no_data_nothing_passes(installed, auditor, analyst, client_of):
    rules = rulesets.propose({"Large": rulesets.read_rule("amount > 5000")}, sample=False, by=analyst)
    for kind, version in (("classifier", installed), ("scorecard", None), ("fraud_rules", rules)):
        validation = validate(kind, version, sample=False)
        validation.save()
        assert (validation.goals["accuracy"], validation.fairness_verdict) == (None, "unknown")
    client = client_of(auditor)
    assert [client.get(reverse(f"governance:{name}")).status_code for name in PAGES] == [200] * len(PAGES)
    assert "Not enough to judge" in client.get(reverse("governance:report", args=[installed.pk])).text


@pytest.mark.slow
def test_the_schedule_validates_every_kind_of_live_model(installed, analyst, admin, client_of):
    (sample,) = import_simulated(months=2, scenarios=["fraud"])
    for (code,), rows in sample.rows.partition_by("category", as_dict=True).items():
        give(Transaction.objects.filter(pk__in=rows["id"].to_list()), code, by=analyst)
    rules = rulesets.propose({"Large": rulesets.read_rule("amount > 1000")}, sample=False, by=analyst)
    promote(rules, by=admin, reason="The first rules.", override=True)
    for _ in range(2):
        tasks.monitor.enqueue(by=None)
        run_jobs()
    validations = {validation.kind: validation for validation in Validation.objects.all()}
    assert len(validations) == Validation.objects.count() == 3
    assert validations["classifier"].goals["accuracy"] > 0.7
    as_is, truncated, *_ = validations["classifier"].stress
    assert truncated["figure"] < as_is["figure"]
    assert truncated["stored"]["changed"] > 0
    for version in (installed, rules):
        assert "Too small to judge" in client_of(admin).get(reverse("governance:report", args=[version.pk])).text


def test_a_version_that_is_beaten_on_every_goal_is_off_the_front(make_scorecard, admin, client_of):
    client, url = client_of(admin), reverse("governance:choose", query={"kind": "scorecard"})
    versions = [make_scorecard() for _ in range(3)]
    client.post(url)
    run_jobs()
    for version, (accuracy, speed) in zip(versions, ((0.9, 1000), (0.8, 9000), (0.7, 1000)), strict=True):
        goals = {"accuracy": accuracy, "calibration": None, "fairness": 0.1, "speed": speed, "size": 0}
        version.validations.update(goals=goals)
    found, goals = measured_versions("scorecard", sample=False)
    assert ([choice.on_front for choice in found], "calibration" in goals) == ([False, True, True], False)
    assert "Beaten" in client.get(url).text


def test_a_likeness_that_chance_explains_is_no_proxy():
    people = pl.DataFrame({"customer": range(100), "group": ["female", "male"] * 50})
    slightly_alike = pl.DataFrame({"bank": ["A", "B"] * 31 + ["B", "A"] * 19})
    assert validation._proxies(slightly_alike, people) == []
