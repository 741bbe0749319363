from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("privacy", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="near_matches",
            field=models.JSONField(default=list, help_text="The keys of what an admin has yet to decide on."),
        ),
    ]
