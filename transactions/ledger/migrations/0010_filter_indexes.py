from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0009_row_versions"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="transaction",
            name="transaction_category",
        ),
        migrations.AddIndex(
            model_name="transaction",
            index=models.Index(
                fields=["category", "predicted", "model_version_id", "currency", "recurrence", "channel", "kind"],
                name="transaction_answer",
            ),
        ),
        migrations.AddIndex(
            model_name="transaction",
            index=models.Index(
                condition=models.Q(("confidence__lt", 0.5)), fields=["confidence"], name="transaction_unsure"
            ),
        ),
    ]
