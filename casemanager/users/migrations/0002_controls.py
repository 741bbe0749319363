from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("users", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="twosteprole",
            name="role",
            field=models.CharField(
                choices=[
                    ("bookkeeper", "Bookkeeper"),
                    ("analyst", "Analyst"),
                    ("admin", "Admin"),
                    ("auditor", "Auditor"),
                    ("sample_analyst", "Sample analyst"),
                ],
                max_length=20,
                unique=True,
            ),
        ),
    ]
