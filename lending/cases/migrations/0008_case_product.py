from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("cases", "0007_keep_earlier_defaults")]

    operations = [
        migrations.AddField(
            model_name="case",
            name="product",
            field=models.CharField(
                blank=True, help_text="It sets the rate, the fees and the frequency.", max_length=60
            ),
        ),
    ]
