"""A remembered layout comes to belong to the accounts whose files it was confirmed for."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from transactions.formats.parts import read_in_parts
from transactions.formats.reading import ColumnsInDoubt, ReadError

TABLE_FORMATS = ("csv", "xlsx", "xls", "ods", "html")


def signature_of(statement: Any) -> tuple[str, dict[str, int]]:
    try:
        with statement.file.open("rb") as file:
            layout = next(read_in_parts(file, mapping=statement.options.get("mapping"))).layout
    except ColumnsInDoubt as doubt:
        layout = doubt.layout
    except (ReadError, FileNotFoundError):
        return "", {}
    return (layout.signature, layout.mapping) if layout else ("", {})


def give_answers_to_accounts(apps: Apps, schema_editor: object) -> None:
    """Nothing recorded where an answer was given, so the files that people confirmed are read again to find out."""
    former, remembered = (apps.get_model("statements", name) for name in ("FormerLayout", "RememberedLayout"))
    answers = dict(former.objects.values_list("signature", "mapping"))
    if not answers:
        return
    confirmations = apps.get_model("audit", "Entry").objects.filter(action="statement.confirm")
    confirmed = set(confirmations.values_list("subject", flat=True))
    for statement in apps.get_model("ledger", "Statement").objects.filter(format__in=TABLE_FORMATS).order_by("pk"):
        was_confirmed = f"statement:{statement.pk}" in confirmed
        if statement.customer_id and not was_confirmed:
            continue
        signature, mapping = signature_of(statement)
        if signature not in answers:
            continue
        answer = statement.options.get("mapping") or answers[signature]
        if statement.customer_id is None:  # An erasure must be able to find its column of customers.
            statement.options["columns"] = answer
            statement.save(update_fields=["options"])
        # With no mapping of its own, it may only have been read with the answer that was given for another account.
        if was_confirmed and answer.items() <= mapping.items():
            remembered.objects.bulk_create(
                remembered(statement=statement, account_id=account, signature=signature, mapping=answer)
                for account in statement.coverages.values_list("account", flat=True)
            )


def drop_label_jobs(apps: Apps, schema_editor: object) -> None:
    """Labels are no longer imported along with a statement, so that task is gone."""
    apps.get_model("jobs", "Job").objects.filter(name="imports.label_statement").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
        ("jobs", "0002_stable_task_names"),
        ("statements", "0003_account_layouts"),
    ]

    operations = [migrations.RunPython(give_answers_to_accounts), migrations.RunPython(drop_label_jobs)]
