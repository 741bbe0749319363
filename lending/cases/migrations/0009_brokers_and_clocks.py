import datetime

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0008_case_product"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="broker",
            field=models.CharField(blank=True, help_text="The firm that sent the application.", max_length=200),
        ),
        migrations.AddField(
            model_name="case",
            name="changed_at",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="case",
            name="due_at",
            field=models.DateTimeField(db_index=True, help_text="Null unless the clock is running.", null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="offer_status",
            field=models.CharField(
                blank=True,
                choices=[
                    ("offered", "Offered"),
                    ("accepted", "Accepted"),
                    ("lapsed", "Lapsed"),
                    ("settled", "Settled"),
                ],
                help_text="Follows an approval.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="time_left",
            field=models.DurationField(help_text="To the due time, while the clock is stopped.", null=True),
        ),
        migrations.AddField(
            model_name="case",
            name="waited",
            field=models.DurationField(
                default=datetime.timedelta, help_text="On the applicant, in the waits that have ended."
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="waiting_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="case",
            name="application_id",
            field=models.CharField(
                blank=True, help_text="Your own, if you have one.", max_length=100, verbose_name="reference"
            ),
        ),
        migrations.AlterField(
            model_name="case",
            name="status",
            field=models.CharField(
                choices=[
                    ("new", "New"),
                    ("in_review", "In review"),
                    ("waiting", "Waiting on the applicant"),
                    ("ready", "Ready"),
                    ("awaiting", "Awaiting a second person"),
                    ("approved", "Approved"),
                    ("declined", "Declined"),
                    ("appealed", "Appealed"),
                    ("withdrawn", "Withdrawn"),
                ],
                db_index=True,
                default="new",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="document",
            name="by",
            field=models.ForeignKey(
                help_text="Or the applicant.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
