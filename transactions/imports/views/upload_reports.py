"""The report on an upload of several files. The session holds it, so that it has an address to reload or go back to."""

import secrets
from typing import Any

from core.access.guards import UserRequest
from transactions.imports.tasks import refusal_of
from transactions.ledger.models import Statement

SESSION_KEY, REPORTS_KEPT = "upload_reports", 5
Outcomes = list[dict[str, Any]]


def remember(request: UserRequest, outcomes: Outcomes) -> str:
    """Store what became of each file, and return the URL that shows it."""
    stored = [each | {"statement": each["statement"].pk} if "statement" in each else each for each in outcomes]
    query = request.GET.copy()
    query["report"] = key = secrets.token_hex(4)
    request.session[SESSION_KEY] = [*request.session.get(SESSION_KEY, []), (key, stored)][-REPORTS_KEPT:]
    return f"{request.path}?{query.urlencode()}"


def recall(request: UserRequest) -> Outcomes:
    """The report that the URL names, without any statement that has since been undone."""
    stored = dict(request.session.get(SESSION_KEY, [])).get(request.GET.get("report"), [])
    statements = Statement.objects.visible_to(request.user).in_bulk([each.get("statement", 0) for each in stored])
    found = [each | {"statement": statements.get(each.get("statement", 0))} for each in stored]
    for each, sent in zip(found, stored, strict=True):
        if "statement" in sent and not each["statement"] and (job := refusal_of(sent["statement"], request.user)):
            each["error"] = job.message
    return [each for each in found if each["statement"] or "error" in each or "pack" in each]
