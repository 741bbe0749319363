from datetime import timedelta
from functools import partial

import pytest
from django.urls import reverse
from django.utils import timezone

from casemanager.governance import tasks
from casemanager.governance.change_checks import check_change
from casemanager.governance.history import live_at, live_on
from casemanager.governance.models import ChangeCheck, Limits, Promotion, Validation
from casemanager.governance.promotion import give_approval, promote, roll_back
from core.audit.models import Entry
from core.errors import ConflictError, InputError
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from lending.cases.replays import replay
from ml.pnn.classifier import Classifier
from ml.pnn.merge_categories import with_merged_categories
from tests.factories import run_jobs
from tests.labelling import give, pays_odd_payee
from transactions.alerts import rulesets
from transactions.learning.live import live_classifier, live_version
from transactions.learning.models import ModelVersion
from transactions.learning.tasks import train_classifier
from transactions.learning.versions import store_version
from transactions.ledger.models import Transaction

Kind = ModelVersion.Kind
force = partial(promote, reason="A trial.", override=True)


def test_a_worse_classifier_needs_an_override_and_moves_no_label_or_decision(decision, starter_bytes, analyst, admin):
    rows = Transaction.objects.order_by("pk")
    give([rows.filter(predicted="INCOME_CASH").first()], "INCOME_CASH", by=analyst)
    blind = with_merged_categories(Classifier.from_bytes(starter_bytes), {"INCOME_CASH": None, "INCOME_INVOICE": None})
    worse = store_version(Kind.CLASSIFIER, blind.to_bytes(), by=analyst)
    for half_hearted in ({"reason": "A trial."}, {"reason": " ", "override": True}):
        with pytest.raises(InputError, match=r"fixed 0 and broke 1\. It did worse .* have not been run"):
            promote(worse, **half_hearted, by=admin)
    change = force(worse, by=admin)
    assert change.overridden == ["worse", "not_validated"]
    assert Entry.objects.get(action="model.override").details == {"objections": change.overridden}
    assert change.change_check.changed[0][:2] == [decision.pk, "approve"]
    assert Entry.objects.get(action="model.promote").user == admin

    run_jobs()
    assert rows.filter(model_version_id=worse.pk).count() == 0, "its case is decided, so no longer open"
    decision.case.status = "appealed"
    decision.case.save()
    roll_back(worse, by=admin)
    force(worse, by=admin)
    run_jobs()
    assert list(rows.filter(category="INCOME_CASH").values_list("source", flat=True)) == ["person"]
    assert replay(decision).matches


def test_a_material_change_waits_for_a_second_admin_but_a_rollback_does_not(decision, make_scorecard, admin, make_user):
    second, same, harsh = make_user("admin", "second"), make_scorecard(), make_scorecard(base=-80)
    assert force(same, by=admin).status == "done"
    request = force(harsh, by=admin)
    assert (request.status, request.change_check.changed) == ("waiting", [[decision.pk, "approve", "decline"]])
    assert live_version(Kind.SCORECARD) == same
    with pytest.raises(InputError, match="different admin"):
        give_approval(request, approves=True, by=admin)
    with pytest.raises(InputError, match="Say why"):
        give_approval(request, approves=False, by=second)
    give_approval(request, approves=True, by=second)
    assert live_version(Kind.SCORECARD) == harsh

    roll_back(harsh, by=admin)
    with pytest.raises(ConflictError):
        roll_back(harsh, by=second)
    request = force(harsh, by=admin)
    roll_back(same, by=admin)
    with pytest.raises(ConflictError, match="no longer awaiting"):
        give_approval(request, approves=True, by=second)
    today, moment = timezone.localdate(), Promotion.objects.filter(second=second).get().settled_at
    assert live_on(today, Kind.SCORECARD) == [None, same, harsh, same, None]
    assert (live_at(moment, Kind.SCORECARD), live_on(today - timedelta(days=1), Kind.CLASSIFIER)) == (harsh, [None])


def test_fraud_rules_are_material_where_they_would_have_referred_a_case(decision, analyst):
    rules = rulesets.propose({"Any": rulesets.read_rule("amount > 1")}, sample=False, by=analyst)
    assert check_change(rules).changed == [[decision.pk, "approve", "refer"]]


def test_a_damaged_file_never_goes_live_and_never_blocks_a_replacement(installed, starter_bytes, admin):
    nonsense, sound = (store_version(Kind.CLASSIFIER, data, by=admin) for data in (b"nonsense", starter_bytes))
    with pytest.raises(InputError):
        force(nonsense, by=admin)
    assert live_classifier().categories

    ModelVersion.objects.filter(pk=installed.pk).update(sha256="0" * 64)
    assert "could not be compared" in force(sound, by=admin).change_check.finding
    with pytest.raises(InputError, match="missing or damaged"):
        roll_back(sound, by=admin)
    assert live_version(Kind.CLASSIFIER) == sound


def test_a_sample_model_serves_only_the_samples(make_scorecard, admin):
    real, sample = make_scorecard(), make_scorecard(is_sample=True)
    for version in (real, sample):
        force(version, by=admin)
    assert [live_version(Kind.SCORECARD, sample=flag) for flag in (False, True)] == [real, sample]
    roll_back(sample, by=admin)
    assert live_version(Kind.SCORECARD, sample=True) == real


def test_the_api_and_the_panel_take_a_change_through(decision, make_scorecard, admin, make_user, api_of, client_of):
    second, harsh = make_user("admin", "second"), make_scorecard(base=-80)
    api, url = api_of(admin), f"/api/v1/models/{harsh.pk}/"
    assert api.get(f"{url}check/").status_code == 404
    api.post(f"{url}check/")
    run_jobs()
    assert api.get(f"{url}check/").json()["is_material"]
    refusal = api.post(f"{url}promote/", {"reason": "Safer"}, format="json").text
    assert ("not enough to tell" in refusal, "have not been run" in refusal) == (True, False)
    asked = api.post(f"{url}promote/", {"reason": "<b>Safer</b>", "override": True}, format="json")
    assert asked.status_code == 202
    panel = client_of(second).get(reverse("governance:promotion_panel", args=[harsh.pk])).text
    assert all(
        words in panel
        for words in ("&lt;b&gt;Safer", "from approve to decline", "admin overrode", "Approve and make live")
    )
    api_of(second).post(f"/api/v1/promotions/{asked.json()['id']}/approval/", {"approves": True}, format="json")
    assert api.get("/api/v1/governance/live/").json()["scorecard"] == [None, harsh.pk]
    assert api.post(f"{url}roll-back/").json()["version"] is None


@pytest.mark.parametrize(
    ("live", "new", "objections"), [(0, 0.05, []), (0.09, 0.105, ["fragile"]), (0.2, 0.21, []), (0.2, 0.3, ["fragile"])]
)
def test_a_validated_model_that_is_no_worse_needs_no_override(live, new, objections, make_scorecard, admin):
    version = make_scorecard()
    ChangeCheck.objects.create(version=version, verdict="level", decisions=0, changed=[], is_material=False)
    for tested, changed in ((None, live), (version, new)):
        stress = [{"scenario": "Cut", "changed": changed, "verdict": "breach" if changed > 0.1 else "within"}]
        found = {"goals": {}, "rows": 0, "fairness": [], "stress": stress, "limits": {}}
        Validation.objects.create(kind=version.kind, version=tested, is_sample=False, **found)
    assert promote(version, by=admin, reason="A refit.", override=bool(objections)).overridden == objections


def test_enough_corrections_start_training(installed, analyst):
    Limits.objects.create(train_after=2)
    for row, expected in zip(pays_odd_payee("Wren", times=3), (0, 1, 1), strict=True):
        give([row], "TAX" if row.category_id != "TAX" else "SUPPLIERS", by=analyst)
        run_in_process(Job.objects.filter(pk=tasks.train_if_due.enqueue(by=None).pk))
        assert train_classifier.jobs().count() == expected


def test_a_check_from_before_the_latest_decision_spares_no_second_admin(make_scorecard, admin, make_user, request):
    make_user("admin", "second")
    harsh = make_scorecard(base=-80)
    assert not check_change(harsh).is_material
    request.getfixturevalue("decision")
    assert force(harsh, by=admin).status == "waiting"
