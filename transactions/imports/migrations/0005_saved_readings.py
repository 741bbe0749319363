import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0006_bank_ids_and_feeds"),
        ("statements", "0004_give_answers_to_accounts"),
    ]

    operations = [
        migrations.CreateModel(
            name="FilledDetail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("field", models.CharField(max_length=20)),
                ("value", models.CharField(max_length=100)),
                ("previous", models.CharField(blank=True, max_length=100)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="ledger.account"
                    ),
                ),
                (
                    "statement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="filled_details",
                        to="ledger.statement",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedReading",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("choices", models.JSONField(help_text="The date order and column mapping that it was read with.")),
                ("data", models.BinaryField()),
                (
                    "problem",
                    models.TextField(blank=True, help_text="Why its columns must be mapped by hand, if they must."),
                ),
                ("is_whole", models.BooleanField(help_text="Otherwise it has only enough rows for a preview.")),
                (
                    "statement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="saved_readings",
                        to="ledger.statement",
                    ),
                ),
            ],
        ),
        migrations.DeleteModel(
            name="FormerLayout",
        ),
        migrations.AddField(
            model_name="displacedrow",
            name="bank_id",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="displacedrow",
            name="other_date",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="displacedrow",
            name="work",
            field=models.JSONField(help_text="Its labels, notes and the like, as `kept_work` saves them.", null=True),
        ),
    ]
