from django.apps.registry import Apps
from django.db import migrations, models

CATEGORIES = (
    (
        "ASSET_SALE",
        "Asset sold",
        "in",
        "asset_sale",
        "The proceeds of a vehicle, plant or property that the business used",
    ),
    (
        "ASSET_PURCHASE",
        "Asset bought",
        "out",
        "asset_purchase",
        "A vehicle, plant, fit-out or property for the business to use",
    ),
)


def add_categories(apps: Apps, schema_editor: object) -> None:
    """A new install gets them with the other defaults. A code or name that an admin has already used is left alone."""
    category = apps.get_model("ledger", "Category")
    if category.objects.exists():
        fields = ("code", "name", "direction", "role", "description")
        category.objects.bulk_create(
            [category(**dict(zip(fields, values, strict=True))) for values in CATEGORIES], ignore_conflicts=True
        )


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_model_names"),
    ]

    operations = [
        migrations.AlterField(
            model_name="category",
            name="role",
            field=models.CharField(
                choices=[
                    ("revenue", "Revenue"),
                    ("funding", "Funding"),
                    ("neutral", "Neutral"),
                    ("operating", "Operating"),
                    ("tax", "Tax"),
                    ("debt_service", "Debt service"),
                    ("drawings", "Drawings"),
                    ("asset_purchase", "Assets bought"),
                    ("asset_sale", "Assets sold"),
                ],
                max_length=20,
                verbose_name="cash-flow role",
            ),
        ),
        migrations.RunPython(add_categories),
    ]
