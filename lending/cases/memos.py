"""The credit memo, as a page or a workbook. Once a case is decided, it shows the decision's stored result."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.http import FileResponse

from core.audit.trail import record
from core.money import to_cents, to_decimal
from core.web.exports import Rows, xlsx_response
from lending.cases.assessments import assess_case
from lending.cases.json_reports import MONTH_COLUMNS, Json, full_report
from lending.cases.models import Case, Decision
from lending.cashflow.figures import DEFINITIONS, FLOW_NAMES
from lending.scoring.features import FEATURES


class MemoFigure(NamedTuple):
    key: str
    title: str
    unit: str
    value: Any
    range: list[Any] | None
    reason: str


class Month(NamedTuple):
    start: date
    days: int
    amounts: list[tuple[str, int | None]]


def decision_for_memo(case: Case) -> Decision | None:
    """The decision that the memo reports, or None if the memo is a draft from the current figures."""
    if case.status == Case.Status.AWAITING:
        return case.decisions.last()
    return case.decisions.in_force().first()


def month_table(report: Json) -> Json:
    """The template context for a report's monthly table. Each amount is in cents, paired with its figure's key."""
    months = [
        Month(
            start=date.fromisoformat(f"{month['month']}-01"),
            days=month["days"],
            amounts=[(figure, month[name] and to_cents(month[name])) for name, (_, figure) in MONTH_COLUMNS.items()],
        )
        for month in report["months"]
    ]
    return {"months": months, "month_headings": [heading for heading, _ in MONTH_COLUMNS.values()]}


def memo(case: Case, decision: Decision | None) -> Json:
    result = decision.result if decision else full_report(assess_case(case))
    figures = result["figures"]
    return {
        "case": case,
        "decision": decision,
        "decision_in_force": case.decisions.in_force().select_related("by").without_snapshots().first(),
        "report": figures,
        "assessment": result["assessment"],
        "figures": [
            MemoFigure(key, title, unit, figures[key], figures["ranges"].get(key), figures["not_known"].get(key, ""))
            for key, (title, unit, *_) in DEFINITIONS.items()
            if key in figures
        ],
        "bridge": [(FLOW_NAMES[step["step"]], step["amount"]) for step in figures["bridge"]],
        **month_table(figures),
        "adjustments": decision.adjustments if decision else case.adjustments_in_words(),
    }


def workbook(case: Case, *, by: User) -> FileResponse:
    record("export", case, by=by, what="credit memo", format="xlsx")
    return xlsx_response(f"credit-memo-{case.pk}", _sheets(memo(case, decision_for_memo(case))))


def _sheets(contents: Json) -> dict[str, tuple[Sequence[str], Rows]]:
    report, assessment = contents["report"], contents["assessment"]
    figures = [
        (title, *map(_number, [value, *(ends or [None, None])]), reason)
        for _, title, _, value, ends, reason in contents["figures"]
    ]
    positions: list[Sequence[Any]] = [
        (one["lender"], one["active"], *(_number(one[key]) for key in ("advance", "repaid", "monthly_cost")))
        for one in report["positions"]
    ]
    positions += [
        (f"Our loan approved on {one['approved_on']}", True, None, None, _number(one["monthly_cost"]))
        for one in report.get("our_loans", [])
    ]
    points = [
        (FEATURES[one["feature"]].title, one["value"], one["points"], one["best"]) for one in assessment["points"]
    ]
    months = [(month["month"], *(_number(month[name]) for name in MONTH_COLUMNS)) for month in report["months"]]
    return {
        "Summary": (["Item", "Value"], _summary(contents)),
        "Figures": (["Figure", "Value", "90% range from", "90% range to", "Why not known"], figures),
        "Months": (["Month", *contents["month_headings"]], months),
        "Bridge": (["Not revenue", "Amount"], [(step, _number(amount)) for step, amount in contents["bridge"]]),
        "Lenders": (["Lender", "Active", "Advance", "Repaid", "Monthly cost"], positions),
        "Points": (["Feature", "Value", "Points", "Most points"], points),
    }


def _number(value: Any) -> Any:
    return Decimal(value) if isinstance(value, str) else value


def _summary(contents: Json) -> list[Sequence[Any]]:
    case, decision, assessment = contents["case"], contents["decision"], contents["assessment"]
    terms = decision or case
    rows: list[Sequence[Any]] = [
        ("Case", case.pk),
        ("Customer", case.customer.name),
        ("ABN", case.customer.abn),
        ("Applied on", case.applied_on),
        ("Purpose", case.purpose),
        ("Currency", contents["report"]["currency"]),
        ("Amount", terms.amount and to_decimal(terms.amount)),
        ("Term in months", terms.term_months),
        ("Rate, % a year", terms.rate),
        ("Score", assessment["score"]),
        ("Grade", assessment["grade"]),
        ("Recommendation", assessment["recommendation"]),
        *(("Reason", reason) for reason in assessment["reasons"]),
        *(("Flag", flag["title"]) for flag in contents["report"]["flags"]),
        *((f"To verify: {one['title'].lower()}", _number(one["amount"])) for one in contents["report"]["to_verify"]),
        *(("Adjustment", adjustment) for adjustment in contents["adjustments"]),
        *(("Ask for", wanted) for wanted in contents["report"]["ask_for"]),
    ]
    if decision is None:
        return [*rows, ("Decision", "None yet: this is a draft")]
    return [*rows, *_decision_rows(decision, contents["decision_in_force"])]


def _decision_rows(decision: Decision, in_force: Decision | None) -> Iterator[Sequence[Any]]:
    if decision.is_in_force:
        yield from [("Decision", decision.verdict), ("Standing", decision.state.label)]
    else:
        yield from [("Decision", decision.state.label), ("Proposed", f"to {decision.verdict}")]
        if in_force:
            yield "Still in force", f"{in_force.by}'s decision to {in_force.verdict}, which is under appeal"
    yield from [("Decided by", str(decision.by)), ("Decided at", decision.at), ("Analyst's reason", decision.reason)]
    if decision.is_override:
        yield "Override", f"Decided {decision.departure}"
    yield from (("Needs a second person", reason) for reason in decision.second_reasons)
    if decision.second_waived:
        yield "Second person", "None: the second signature was switched off"
    elif opinion := getattr(decision, "second_opinion", None):
        yield "Second person", f"{opinion}. {opinion.reason}".strip()
    yield from [("Fees", to_decimal(decision.fees)), ("Repayments", decision.frequency)]
    yield "Conditions", decision.conditions
