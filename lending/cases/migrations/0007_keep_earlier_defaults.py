from typing import Any

from django.db import migrations

REASON = "Cover and stacking stay as they were before the upgrade, until an admin accepts the new defaults."


def keep_earlier_defaults(apps: Any, schema_editor: Any) -> None:
    """An install that is in use, and never set a policy, gets one. A stored policy keeps its meaning as it is."""
    versions = apps.get_model("cases", "PolicyVersion").objects
    in_use = any(apps.get_model(table).objects.exists() for table in ("auth.User", "ledger.Customer"))
    if in_use and not versions.exists():
        versions.create(settings={"deduct_all_drawings": True, "every_lender_stacks": True}, reason=REASON)


class Migration(migrations.Migration):
    dependencies = [("cases", "0006_policy_rules")]

    operations = [migrations.RunPython(keep_earlier_defaults, migrations.RunPython.noop)]
