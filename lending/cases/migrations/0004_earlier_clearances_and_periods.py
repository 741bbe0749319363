from typing import Any

from django.db import migrations
from django.db.models import Max


def name_the_causes_of_cleared_fraud_holds(apps: Any, schema_editor: Any) -> None:
    """Their keys held only the id of the newest alert or fraud label."""
    alerts, labels = apps.get_model("alerts", "Alert").objects, apps.get_model("alerts", "FraudLabel").objects
    clearances = apps.get_model("cases", "Adjustment").objects.filter(kind="hold", target__regex=r"^(alerts|fraud):")
    for clearance in clearances.select_related("case"):
        kind, _, newest = clearance.target.partition(":")
        covered = {"transaction__customer": clearance.case.customer_id, "pk__lte": int(newest)}
        if kind == "alerts":
            unchanged = alerts.filter(**covered).exclude(transaction__fraud_marks__at__gt=clearance.at)
            found = unchanged.values_list("pk").annotate(label=Max("transaction__fraud_marks", default=0))
            clearance.causes = [f"alert:{pk}:{label}" for pk, label in found]
        else:
            clearance.causes = [f"label:{pk}" for pk in labels.filter(**covered).values_list("pk", flat=True)]
        clearance.save(update_fields=["causes"])


def credit_periods_to_whoever_set_them(apps: Any, schema_editor: Any) -> None:
    edits = apps.get_model("cases", "RecordedEdit").objects
    cases = apps.get_model("cases", "Case").objects.exclude(status="approved")
    for name, words in (("period_start", "Period start: from"), ("period_end", "Period end: from")):
        for case in cases.exclude(**{name: None}):
            change = case.events.filter(action="change", text__contains=words).order_by("pk").last()
            if author := change.by_id if change else case.created_by_id:
                scope = {"customer_id": case.customer_id, "case": case}
                edits.create(
                    kind="changed", table="cases.Case", row=case.pk, before={name: None}, by_id=author, **scope
                )


class Migration(migrations.Migration):
    dependencies = [("cases", "0003_controls"), ("alerts", "0002_model_names")]

    operations = [
        migrations.RunPython(name_the_causes_of_cleared_fraud_holds, migrations.RunPython.noop),
        migrations.RunPython(credit_periods_to_whoever_set_them, migrations.RunPython.noop),
    ]
