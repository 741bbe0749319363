"""Doing the work that follows an import once for all of a customer's new statements."""

from core.jobs.runner import Run
from transactions.ledger.models import Statement


def join_follow_ups(run: Run, statement: int) -> list[int]:
    """Join this task's waiting jobs for the customer's other statements. Return their ids, after `statement`."""
    siblings = list(Statement.objects.filter(customer__statements=statement).values_list("pk", flat=True))
    joined = run.join(run.joinable(arguments__statement__in=siblings)) if len(siblings) > 1 else []
    return list(dict.fromkeys([statement, *(job.arguments["statement"] for job in joined)]))
