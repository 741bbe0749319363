from typing import Any

from django.db import migrations, models


def copy_first_repayments(apps: Any, _: Any) -> None:
    settled = apps.get_model("offers", "LoanOffer").objects.filter(case=models.OuterRef("case"), status="settled")
    apps.get_model("reports", "DecisionDigest").objects.update(
        first_repayment_on=settled.values("first_repayment_on")[:1]
    )


class Migration(migrations.Migration):
    dependencies = [("offers", "0001_initial"), ("reports", "0002_digest_earlier_decisions")]
    operations = [
        migrations.AddField(
            model_name="decisiondigest",
            name="first_repayment_on",
            field=models.DateField(help_text="Null until the loan is settled.", null=True),
        ),
        migrations.RunPython(copy_first_repayments, migrations.RunPython.noop),
    ]
