"""Fill in which ABN each stored check was of, and which counterparties people have renamed."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def note_checked_abns(apps: Apps, schema_editor: object) -> None:
    """A check by ABN has it as its query. ABN Lookup is also asked about other entities."""
    checks = apps.get_model("enrichment", "Check").objects.filter(query__regex=r"^[0-9]{11}$")
    checks.filter(source="register").update(customer_abn=F("query"))
    checks.filter(query=F("customer__abn")).update(customer_abn=F("query"))


def note_renames(apps: Apps, schema_editor: object) -> None:
    counterparties = apps.get_model("ledger", "Counterparty").objects
    for entry in apps.get_model("audit", "Entry").objects.filter(action="counterparty.rename").order_by("pk"):
        counterparties.filter(pk=entry.subject.partition(":")[2]).update(renamed_at=entry.at)


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
        ("enrichment", "0002_dated_answers"),
        ("ledger", "0006_bank_ids_and_feeds"),
    ]

    operations = [migrations.RunPython(note_checked_abns), migrations.RunPython(note_renames)]
