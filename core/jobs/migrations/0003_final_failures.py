from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_stable_task_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="is_final",
            field=models.BooleanField(
                default=False, help_text="It failed, and its input is gone, so it cannot be retried."
            ),
        ),
    ]
