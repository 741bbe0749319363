from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F


def store_disagreements(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Store the disagreements among existing labels. Replaced ones are included, since an undo can reopen them."""
    overruling = (
        apps.get_model("ledger", "Label")
        .objects.filter(from_source="person", previous__isnull=False)
        .exclude(category=F("from_category"))
        .exclude(action__by=F("previous__action__by"))
        .exclude(action__kind__in=["settle", "undo"])
    )
    table = apps.get_model("review", "Disagreement")
    table.objects.bulk_create(
        (
            table(label_id=label, overruled_id=previous, transaction_id=row)
            for label, previous, row in overruling.values_list("pk", "previous", "transaction")
        ),
        batch_size=1000,
    )


class Migration(migrations.Migration):
    dependencies = [("review", "0003_disagreements")]
    operations = [migrations.RunPython(store_disagreements, migrations.RunPython.noop)]
