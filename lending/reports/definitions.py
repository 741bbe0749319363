"""The reports, and the measures in each."""

from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import F
from django.db.models.functions import Coalesce

from lending.reports.segments import SEGMENTS

LENT = Coalesce("digest__amount", "amount")


@dataclass(frozen=True)
class ReportMeasure:
    """A column. It opens the cases of its `segment`.

    A `share` is of the segment named in `of`. A `sum` adds up `of`. `hours` is the quantile `of` of the time to decide.
    A `balance` is what the loans leave owing today.
    """

    key: str
    title: str
    kind: Literal["count", "share", "sum", "balance", "hours"]
    segment: str
    of: Any = None

    @property
    def is_money(self) -> bool:
        return self.kind in ("sum", "balance")


@dataclass(frozen=True)
class ReportDefinition:
    """It covers the cases in any of the segments `covers`, and its chart stacks the measures in `plotted`."""

    title: str
    note: str
    covers: tuple[str, ...]
    measures: tuple[ReportMeasure, ...]
    plotted: tuple[str, ...]
    axis: str
    has_reasons: bool = False


def _counts(*segments: str) -> list[ReportMeasure]:
    return [ReportMeasure(name, SEGMENTS[name].title, "count", name) for name in segments]


STAGES = ("approved", "declined", "open", "withdrawn", "imported")
DEPARTURES = ("approved_against", "declined_against", "referred", "own_changes")
REPORTS = {
    "volumes": ReportDefinition(
        "Volumes",
        "A decline counts as one while it is under appeal. Imported loans were decided elsewhere.",
        covers=("all",),
        measures=(
            *_counts("all", *STAGES),
            ReportMeasure("asked_for", "Asked for", "sum", "all", F("amount")),
            ReportMeasure("amount_approved", "Amount approved", "sum", "approved", LENT),
        ),
        plotted=STAGES,
        axis="Cases",
    ),
    "approvals": ReportDefinition(
        "Approval rate",
        "Of the decisions in force. Withdrawn cases and imported loans are left out.",
        covers=("decided",),
        measures=(
            ReportMeasure("approval_rate", "Approval rate", "share", "approved", "decided"),
            *_counts("decided", "approved", "declined"),
        ),
        plotted=("approval_rate",),
        axis="Approved, %",
    ),
    "decision-times": ReportDefinition(
        "Time to decision",
        "From opening a case until its first decision is in force, with nights and weekends, "
        "less the time spent waiting on the applicant.",
        covers=("decided",),
        measures=(
            ReportMeasure("median_hours", "Median", "hours", "decided", 0.5),
            ReportMeasure("p90_hours", "Nine in ten within", "hours", "decided", 0.9),
            *_counts("decided"),
        ),
        plotted=("median_hours",),
        axis="Median hours",
    ),
    "overrides": ReportDefinition(
        "Overrides",
        "Decisions that the policy would not have made by itself: against its recommendation, on its referral, "
        "or passing only through the decider's own changes.",
        covers=("decided",),
        measures=(
            ReportMeasure("override_rate", "Override rate", "share", "overridden", "decided"),
            *_counts("decided", "overridden", *DEPARTURES, "overridden_defaulted"),
        ),
        plotted=DEPARTURES,
        axis="Overrides",
    ),
    "declines": ReportDefinition(
        "Reasons for decline",
        "A decline may have several reasons, and counts under each.",
        covers=("declined",),
        measures=(*_counts("declined"),),
        plotted=(),
        axis="Declines",
        has_reasons=True,
    ),
    "exposure": ReportDefinition(
        "Exposure",
        "Running loans have been paid out and have no outcome yet, and an approval with no offer counts as paid out. "
        "The balance is what the schedules leave owing, plus each instalment that a borrower's statements show unpaid.",
        covers=("running", "offered"),
        measures=(
            ReportMeasure("balance", "Balance", "balance", "running"),
            ReportMeasure("lent", "Lent", "sum", "running", LENT),
            *_counts("running", "in_arrears"),
            ReportMeasure("balance_in_arrears", "Balance of those in arrears", "balance", "in_arrears"),
            ReportMeasure("on_offer", "On offer", "sum", "offered", LENT),
            *_counts("offered"),
        ),
        plotted=("balance", "on_offer"),
        axis="Exposure",
    ),
    "outcomes": ReportDefinition(
        "Outcomes",
        "The default rate is of the loans that have ended. Defaults tend to come sooner than repayment in full, "
        "so it is too high where many loans are still running.",
        covers=("loans",),
        measures=(
            ReportMeasure("default_rate", "Default rate", "share", "defaulted", "ended"),
            *_counts("loans", "repaid", "defaulted", "running"),
            ReportMeasure("lent", "Lent", "sum", "loans", LENT),
            ReportMeasure("lent_defaulted", "Lent on defaults", "sum", "defaulted", LENT),
        ),
        plotted=("repaid", "defaulted", "running"),
        axis="Loans",
    ),
}
