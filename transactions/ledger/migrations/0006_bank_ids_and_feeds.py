from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0005_moved_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="account",
            name="feed_id",
            field=models.CharField(blank=True, help_text="What a bank feed calls it.", max_length=100),
        ),
        migrations.AddField(
            model_name="counterparty",
            name="renamed_at",
            field=models.DateTimeField(db_index=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name="transaction",
            name="bank_id",
            field=models.TextField(help_text="The bank's id for it, which may not last.", null=True),
        ),
        migrations.AddField(
            model_name="transaction",
            name="other_date",
            field=models.DateField(help_text="Its day of purchase or of posting, whichever `date` is not.", null=True),
        ),
    ]
