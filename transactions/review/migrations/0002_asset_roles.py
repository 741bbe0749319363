from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="merge",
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
            ),
        ),
    ]
