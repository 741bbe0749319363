from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0013_fill_currencies"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="case",
            name="case_summaries",
        ),
        migrations.AddField(
            model_name="case",
            name="missed_repayments",
            field=models.PositiveSmallIntegerField(
                default=0,
                editable=False,
                help_text="The instalments that were unpaid when its loan was last monitored.",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=[
                    "status",
                    "id",
                    "customer",
                    "decision",
                    "assignee",
                    "application_id",
                    "offer_status",
                    "outcome",
                    "applied_on",
                    "created_at",
                    "due_at",
                    "waiting_since",
                    "recommendation",
                    "score",
                    "cover",
                    "grade",
                    "product",
                    "broker",
                    "currency",
                    "amount",
                    "term_months",
                    "rate",
                    "missed_repayments",
                ],
                name="case_summaries",
            ),
        ),
    ]
