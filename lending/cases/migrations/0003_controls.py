import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0002_model_names"),
        ("ledger", "0004_asset_roles"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="adjustment",
            name="causes",
            field=models.JSONField(default=list, help_text="Of a cleared hold, as they were when it was cleared."),
        ),
        migrations.AddField(
            model_name="decision",
            name="checksum_version",
            field=models.PositiveSmallIntegerField(default=1),
        ),
        migrations.AlterField(
            model_name="decision",
            name="checksum_version",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="decision",
            name="rests_on_own_acts",
            field=models.BooleanField(default=False, help_text="It passes only through its decider's changes."),
        ),
        migrations.AddField(
            model_name="decision",
            name="second_reasons",
            field=models.JSONField(default=list, help_text="Why it calls for a second person, in words."),
        ),
        migrations.AddField(
            model_name="decision",
            name="second_waived",
            field=models.BooleanField(default=False, help_text="It called for one, but the policy had waived that."),
        ),
        migrations.AddField(
            model_name="decision",
            name="standings",
            field=models.JSONField(default=list, help_text="The case as it stood, and then without those changes."),
        ),
        migrations.AddField(
            model_name="decision",
            name="statements",
            field=models.JSONField(default=list, help_text="The ids of the statements that it rests on."),
        ),
        migrations.AlterField(
            model_name="case",
            name="status",
            field=models.CharField(
                choices=[
                    ("new", "New"),
                    ("in_review", "In review"),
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
        migrations.CreateModel(
            name="RecordedEdit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("added", "Added"), ("changed", "Changed"), ("deleted", "Deleted")], max_length=8
                    ),
                ),
                ("table", models.CharField(help_text="A model's label, such as ledger.Account.", max_length=100)),
                ("row", models.BigIntegerField(help_text="Its id.", null=True)),
                (
                    "before",
                    models.JSONField(
                        default=dict,
                        encoder=django.core.serializers.json.DjangoJSONEncoder,
                        help_text="The former values, by column.",
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        help_text="Where it bears on one case alone.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        help_text="Null if it bears on all of them.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ledger.customer",
                    ),
                ),
            ],
        ),
    ]
