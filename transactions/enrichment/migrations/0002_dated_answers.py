from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("enrichment", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="check",
            name="customer_abn",
            field=models.CharField(blank=True, help_text="The customer's ABN at the time.", max_length=14),
        ),
        migrations.AddField(
            model_name="register",
            name="published_on",
            field=models.DateField(
                blank=True, help_text="Leave it empty for today. The ABN bulk extract states its own date.", null=True
            ),
        ),
    ]
