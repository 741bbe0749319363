"""Appeals against a decline. Nobody who made or agreed to a decline of the case may decide one."""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from core.notifications.inbox import notify
from lending.cases.clock import STATUS_FIELDS, set_status
from lending.cases.models import Appeal, Case, Decision
from lending.cases.models.decisions import JOINED_SNAPSHOTS
from lending.cases.signatories import appealed_deciders, eligible_deciders
from lending.cases.tasks import queue_assessment
from lending.cases.timeline import lock_case, log_event
from lending.cashflow.analysis import Analysis
from lending.cashflow.flows import trace_flows


@transaction.atomic
def lodge(case: Case, *, grounds: str, by: User) -> Appeal:
    """Open an appeal. If the case is assigned to an analyst who signed its decline, it becomes unassigned."""
    lock_case(case, expecting=[Case.Status.DECLINED])
    declined = case.decisions.in_force().only("pk").get()
    lodged = Appeal.objects.create(case=case, decision=declined, grounds=grounds, by=by)
    set_status(case, Case.Status.APPEALED)
    if case.assignee_id in appealed_deciders(case):
        case.assignee = None
    case.save(update_fields=[*STATUS_FIELDS, "assignee"])
    log_event(case, "appeal", "Lodged the applicant's appeal", by=by, text=grounds, appeal=lodged.pk)
    text, url = f"{case.customer} has appealed against the decline of {case}.", reverse("cases:appeal", args=[case.pk])
    notify(eligible_deciders(case), text, url, about=case, by=by, mail=f"An appeal on {case} waits to be heard")
    queue_assessment([case.customer_id])
    return lodged


def open_appeal_of(case: Case) -> Appeal | None:
    appeals = case.appeals.filter(decision=case.decision_id).select_related("decision")
    return appeals.defer(*JOINED_SNAPSHOTS).first()


def relabelled_since(decision: Decision, analysis: Analysis) -> pl.DataFrame:
    """The rows whose flow has changed since `decision`, with their `earlier_category` and `earlier_flow`."""
    then = trace_flows(decision.stored_calculation().books).rows
    earlier = then.unique("id", keep="first").select("id", earlier_category="category", earlier_flow="flow")
    return analysis.rows.join(then, on=["id", "flow"], how="anti").join(earlier, on="id")
