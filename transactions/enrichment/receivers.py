"""Receivers for the signals of lower apps."""

from django.db.models import Q

from core.jobs.models import Job
from transactions.enrichment.tasks import enrich_stored
from transactions.ledger.events import rows_published
from transactions.ledger.models import Statement


def connect() -> None:
    rows_published.connect(enrich_if_overtaken)


def enrich_if_overtaken(*, statement: Statement, **_: object) -> None:
    """A job that enriched stored rows during an import could not see the rows that the import still held in memory."""
    meanwhile = enrich_stored.jobs().filter(Q(status=Job.Status.RUNNING) | Q(finished_at__gte=statement.uploaded_at))
    if scopes := [arguments.get("customers") for arguments in meanwhile.values_list("arguments", flat=True)]:
        customers = set(statement.coverages.values_list("account__customer", flat=True))
        if missed := customers if None in scopes else customers & set().union(*scopes):
            arguments = {"customers": sorted(missed)}
            waiting = enrich_stored.jobs().filter(status=Job.Status.QUEUED, arguments=arguments)
            if not waiting.select_for_update(skip_locked=True).first():
                enrich_stored.enqueue(by=None, customers=arguments["customers"])
