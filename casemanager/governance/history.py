"""Which model versions were live at a given time."""

from datetime import date, datetime, time

from django.db.models import QuerySet
from django.utils import timezone

from casemanager.governance.models import Promotion
from transactions.learning.models import ModelVersion


def live_at(moment: datetime, kind: str, *, sample: bool = False) -> ModelVersion | None:
    changes = Promotion.objects.filter(kind=kind, is_sample=sample, status=Promotion.Status.DONE)
    last: Promotion | None = changes.filter(settled_at__lte=moment).order_by("settled_at").last()
    if last and last.version:
        return last.version
    if sample:
        return live_at(moment, kind)
    return _first_starter(kind).filter(created_at__lte=moment).first()


def live_on(day: date, kind: str, *, sample: bool = False) -> list[ModelVersion | None]:
    """Each version that was live during the day, in turn. None is the default for its kind."""
    start, end = (timezone.make_aware(datetime.combine(day, edge)) for edge in (time.min, time.max))
    changes = Promotion.objects.filter(kind=kind, status=Promotion.Status.DONE, settled_at__range=(start, end))
    starters = _first_starter(kind).filter(created_at__range=(start, end))
    moments = [one.created_at for one in starters] or [start]
    moments += [one.settled_at for one in changes.order_by("settled_at") if one.settled_at]
    versions = [live_at(moment, kind, sample=sample) for moment in moments]
    return [version for at, version in enumerate(versions) if not at or version != versions[at - 1]]


def _first_starter(kind: str) -> QuerySet[ModelVersion]:
    """Only the first starter of its kind went live without a promotion."""
    starters = ModelVersion.objects.filter(kind=kind, is_starter=True)
    return starters.filter(pk__in=starters.order_by("pk").values("pk")[:1])
