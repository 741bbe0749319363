from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def statement_link(related_name: str) -> "models.ForeignKey[Any, Any]":
    return models.ForeignKey(
        on_delete=django.db.models.deletion.CASCADE, related_name=related_name, to="ledger.statement"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0004_asset_roles"),
        ("statements", "0002_model_names"),
    ]

    operations = [
        migrations.RenameModel("RememberedLayout", "FormerLayout"),
        migrations.CreateModel(
            name="RememberedLayout",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("signature", models.CharField(max_length=200)),
                ("mapping", models.JSONField()),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="ledger.account"
                    ),
                ),
                ("statement", statement_link("remembered_layouts")),
            ],
            options={"db_table": "statements_accountlayout"},
        ),
    ]
