"""Appeals against a decline. The analyst who declined the case may not decide its appeal."""

import polars as pl
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from core.access.roles import Can, users_who
from lending.cases.models import Appeal, Case, Decision
from lending.cases.timeline import lock_case, log_event
from lending.cashflow.analysis import Analysis
from lending.cashflow.flows import trace_flows


@transaction.atomic
def lodge(case: Case, *, grounds: str, by: User) -> Appeal:
    """Open an appeal. If the case is assigned to the analyst who declined it, it becomes unassigned."""
    lock_case(case, expecting=[Case.Status.DECLINED])
    declined = case.decisions.in_force().only("by").get()
    lodged = Appeal.objects.create(case=case, decision=declined, grounds=grounds, by=by)
    case.status = Case.Status.APPEALED
    if case.assignee_id == declined.by_id:
        case.assignee = None
    case.save(update_fields=["status", "assignee"])
    log_event(case, "appeal", "Lodged the applicant's appeal", by=by, text=grounds, appeal=lodged.pk)
    return lodged


def open_appeal_of(case: Case) -> Appeal | None:
    appeals = case.appeals.filter(decision=case.decision_id).select_related("decision")
    return appeals.defer("decision__rows", "decision__inputs", "decision__result").first()


def eligible_analysts(appeal: Appeal | None) -> QuerySet[User]:
    """The analysts who may decide the case: all of them, except the one whose decision is under appeal."""
    analysts = users_who(Can.DECIDE)
    return analysts.exclude(pk=appeal.decision.by_id) if appeal else analysts


def relabelled_since(decision: Decision, analysis: Analysis) -> pl.DataFrame:
    """The rows whose flow has changed since `decision`, with their `earlier_category` and `earlier_flow`."""
    then = trace_flows(decision.stored_calculation().books).rows
    earlier = then.unique("id", keep="first").select("id", earlier_category="category", earlier_flow="flow")
    return analysis.rows.join(then, on=["id", "flow"], how="anti").join(earlier, on="id")
