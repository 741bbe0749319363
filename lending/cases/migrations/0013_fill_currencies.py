from typing import Any

from django.db import migrations
from django.db.models import CharField, OuterRef, Subquery, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce


def fill_currencies(apps: Any, _: Any) -> None:
    """That of the case's decision, or else of its customer's first account. Open cases are soon assessed again."""
    decisions = apps.get_model("cases", "Decision").objects.filter(pk=OuterRef("decision"))
    accounts = apps.get_model("ledger", "Account").objects.filter(customer=OuterRef("customer")).order_by("pk")
    decided = Subquery(decisions.values(code=KT("result__figures__currency"))[:1])
    currency = Coalesce(decided, Subquery(accounts.values("currency")[:1]), Value(""), output_field=CharField())
    apps.get_model("cases", "Case").objects.update(currency=currency)


class Migration(migrations.Migration):
    dependencies = [("cases", "0012_case_currency")]
    operations = [migrations.RunPython(fill_currencies, migrations.RunPython.noop)]
