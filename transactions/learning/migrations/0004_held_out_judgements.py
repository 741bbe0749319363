from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("learning", "0003_pools"),
    ]

    operations = [
        migrations.AddField(
            model_name="heldout",
            name="judgement",
            field=models.BigIntegerField(help_text="Null where a version kept one row of each.", null=True),
        ),
    ]
