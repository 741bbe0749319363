from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce


def start_clocks(apps: Any, _: Any) -> None:
    cases = apps.get_model("cases", "Case").objects
    events = apps.get_model("cases", "Event").objects.filter(case=OuterRef("pk")).order_by("-pk")
    cases.update(changed_at=Coalesce(Subquery(events.values("at")[:1]), "created_at"))
    going_on = cases.filter(status__in=["new", "in_review", "ready", "awaiting", "appealed"])
    going_on.update(due_at=F("created_at") + timedelta(days=2))


class Migration(migrations.Migration):
    dependencies = [("cases", "0009_brokers_and_clocks")]
    operations = [migrations.RunPython(start_clocks, migrations.RunPython.noop)]
