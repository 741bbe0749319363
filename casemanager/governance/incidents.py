"""Incidents: opening one for each drift or fairness breach, then assigning, resolving and emailing it."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from casemanager.governance.drift import findings_of, signals_with
from casemanager.governance.drift_signals import SIGNALS
from casemanager.governance.models import DriftRun, Incident, Validation
from casemanager.governance.models.monitoring import limited_gaps
from core.access.roles import Can, users_who
from core.audit.trail import record
from core.errors import ConflictError, InputError
from core.notifications.mail import send_link
from lending.cases.models import Case
from transactions.learning.live import live_version
from transactions.learning.models import ModelVersion
from transactions.learning.versions import lock_versions
from transactions.ledger.index_hints import NOT_RECORDED

LOOKUPS = {"bank": "customer__accounts__bank__iexact", "industry": "customer__industry__iexact"}
GAPS = {"odds": "Equalised odds", "parity": "Demographic parity", "calibration": "Calibration"}


class Breach(NamedTuple):
    key: str
    signals: list[str]
    kind: str
    title: str
    findings: list[str]
    url: str
    cases: QuerySet[Case]


def rows_url(group: dict[str, Any], run: DriftRun) -> str:
    limits = {group["by"]: group["name"] or NOT_RECORDED} if group["by"] in LOOKUPS else {}
    period = {"date_from": run.recent_start, "date_to": run.recent_end, "sample": str(run.is_sample).lower()}
    return reverse("ledger:transactions", query=limits | period)


def report_drift(run: DriftRun) -> list[Incident]:
    """Open one incident per drifting group, since one cause usually moves several signals. Return the new ones."""
    affected = Case.objects.filter(
        Q(status__in=Case.OPEN) | Q(decision__at__date__gte=run.recent_start), customer__is_sample=run.is_sample
    )
    breaches, within = [], {}
    for group in run.groups:
        key, name = f"drift:{group['by']}:{group['name'].lower()}", group["name"] or f"An unnamed {group['by']}"
        within[key] = signals_with("within", group)
        if breached := signals_with("breach", group):
            first = SIGNALS[breached[0]]
            change = "its wording has changed" if "wording" in breached else f"drift in {first.title.lower()}"
            cases = affected.filter(**{LOOKUPS[group["by"]]: group["name"]}) if group["by"] in LOOKUPS else affected
            title, url = f"{name}: {change}", rows_url(group, run)
            breaches.append(Breach(key, breached, first.kind, title, findings_of(group), url, cases))
    return _report(breaches, within, sample=run.is_sample)


def report_fairness(validation: Validation) -> list[Incident]:
    kind, sample = validation.kind, validation.is_sample
    affected = Case.objects.open().filter(customer__is_sample=sample)
    breaches, within = [], {}
    for one in validation.fairness:
        key = f"fairness:{kind}:{one['name']}"
        gaps = {name: gap for name, gap in limited_gaps(one).items() if gap}
        within[key] = [name for name, gap in gaps.items() if gap["value"] <= validation.limits["fairness"] / 100]
        findings = {
            name: f"{GAPS[name]}: a gap of {gap['value']:.0%} between groups, and at least {gap['low']:.0%}."
            for name, gap in gaps.items()
            if gap["verdict"] == "breach"
        }
        if findings:
            title = f"{ModelVersion.Kind(kind).label}: groups are not treated alike by {one['title'].lower()}"
            url = reverse("governance:fairness", query={"kind": kind, "by": one["name"], "sample": int(sample)})
            breaches.append(Breach(key, list(findings), kind, title, list(findings.values()), url, affected))
    return _report(breaches, within, sample=sample)


@transaction.atomic
def _report(breaches: list[Breach], within: Mapping[str, Collection[str]], *, sample: bool) -> list[Incident]:
    """Open or update an incident for each breach, and mark those that have ended. Return the new ones.

    `within` maps each incident key to the signals that were tested and found within their limits.
    """
    lock_versions()
    incidents, opened = Incident.objects.filter(is_sample=sample), []
    unended = incidents.filter(ended_at=None).exclude(key__in=[breach.key for breach in breaches])
    ended = [one.pk for one in unended if one.key in within and {*one.signals} <= {*within[one.key]}]
    incidents.filter(pk__in=ended).update(ended_at=timezone.now())
    for breach in breaches:
        version = live_version(ModelVersion.Kind(breach.kind), sample=sample)
        # A resolved incident covers only the model version that it was opened for.
        known = incidents.filter(Q(resolved_at=None) | Q(ended_at=None, version=version), key=breach.key)
        incident = known.order_by("pk").last()
        if incident is None:
            incident = Incident(key=breach.key, is_sample=sample, version=version, owner=_owner(version))
            incident.url = breach.url
            incident.save()
            record("incident.open", incident, by=None, version=incident.version_id)
            opened.append(incident)
        if not incident.resolved_at:
            incident.title, incident.findings, incident.ended_at = breach.title, breach.findings, None
            incident.signals = sorted({*incident.signals, *breach.signals})
            incident.save(update_fields=["title", "findings", "signals", "ended_at"])
            incident.cases.add(*breach.cases.values_list("pk", flat=True))
    return opened


def _owner(version: ModelVersion | None) -> User | None:
    owner = users_who(Can.TRAIN).filter(pk=version.owner_id).first() if version and version.owner_id else None
    return owner or users_who(Can.PROMOTE).order_by("pk").first()


@transaction.atomic
def assign(incident: Incident, owner: User, *, by: User) -> None:
    incident.owner = owner
    incident.save(update_fields=["owner"])
    record("incident.assign", incident, by=by, owner=owner.pk)


@transaction.atomic
def resolve(incident: Incident, resolution: str, *, by: User) -> None:
    if not resolution.strip():
        raise InputError("Say what was found, and what was done about it.")
    unresolved = Incident.objects.filter(pk=incident.pk, resolved_at=None)
    if not unresolved.update(resolution=resolution.strip(), resolved_by=by, resolved_at=timezone.now()):
        raise ConflictError(f"{incident} has already been resolved.")
    record("incident.resolve", incident, by=by)
    incident.refresh_from_db()


def send_email(incident: Incident) -> int:
    """Email the owner and admins, and return the address count. Findings may name a payee, so they are left out."""
    people = [*users_who(Can.PROMOTE), *users_who(Can.TRAIN).filter(pk=incident.owner_id or 0)]
    addresses = sorted({person.email for person in people if person.email})
    facts = f"Owner: {incident.owner or 'nobody'}\nCases affected: {incident.cases.count()}"
    text = f"{incident.title}.\n\n{facts}"
    send_link(addresses, subject=f"model incident {incident.pk}", text=text, url=incident.get_absolute_url())
    return len(addresses)
