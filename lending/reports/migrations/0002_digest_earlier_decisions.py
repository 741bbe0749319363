from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from lending.reports.decline_reasons import decline_reasons

DECISION = ("case_id", "by_id", "verdict", "recommendation", "rests_on_own_acts")
TERMS = ("amount", "fees", "term_months", "rate", "frequency")


def digest_decisions(apps: Any, _: Any) -> None:
    decisions = apps.get_model("cases", "Decision").objects
    digests, reasons = (apps.get_model("reports", name).objects for name in ("DecisionDigest", "DeclineReason"))
    once_in_force = decisions.filter(Q(needs_second=False) | Q(second_opinion__agrees=True))
    first_in_force_at = dict(once_in_force.order_by("-pk").values_list("case", Coalesce("second_opinion__at", "at")))
    in_force = decisions.filter(standing_for__isnull=False)
    for one in in_force.values("pk", "at", "result", "case__created_at", *DECISION, *TERMS).iterator(chunk_size=200):
        taken = first_in_force_at.get(one["case_id"], one["at"]) - one["case__created_at"]
        digest = digests.create(
            decision_id=one["pk"],
            starts_on=timezone.localdate(one["at"]),
            hours_to_decide=max(taken / timedelta(hours=1), 0),
            **{name: one[name] for name in (*DECISION, *TERMS)},
        )
        if one["verdict"] == "decline":
            for text in decline_reasons(one["result"]["assessment"]):
                reasons.create(digest=digest, text=text)


class Migration(migrations.Migration):
    dependencies = [("reports", "0001_initial")]
    operations = [migrations.RunPython(digest_decisions, migrations.RunPython.noop)]
