"""Keeping people's work on a row that is replaced (labels, splits, notes, tags, findings), to bring it back with it."""

import json
from collections import defaultdict
from typing import Any

import polars as pl
from django.core import serializers
from django.db.models import ForeignKey, Model, QuerySet

from core.db import bulk
from transactions.ledger.models import Category, Split, Transaction
from transactions.ledger.models.dependents import PEOPLES_WORK

STATE = ("category_id", "source", "label_id", "revision")


def work_on(rows: QuerySet[Transaction]) -> pl.DataFrame:
    """The `id` of each row that people have worked on, and that `work` as JSON."""
    records = defaultdict(list)
    for model, field in PEOPLES_WORK:
        theirs = list(model._base_manager.filter(**{f"{field}__in": rows}).order_by("pk"))
        for one, record in zip(theirs, json.loads(serializers.serialize("json", theirs)), strict=True):
            records[getattr(one, f"{field}_id")].append(record)
    states = rows.filter(pk__in=bulk.id_list(list(records))).values("pk", *STATE)
    work = [(state["pk"], json.dumps({"state": state, "records": records[state["pk"]]})) for state in states]
    return pl.DataFrame(work, schema={"id": pl.Int64, "work": pl.String}, orient="row")


def restore_work(work: dict[str, Any], row_id: int) -> None:
    """Put `work` on the stored row that has taken its row's place. A label that the row has gained since prevails."""
    state = dict(work["state"])
    former_id = state.pop("pk")
    for saved in serializers.deserialize("python", work["records"], ignorenonexistent=True):
        record = saved.object
        links = [field for field in record._meta.concrete_fields if isinstance(field, ForeignKey)]
        for link in links:
            if link.related_model is Transaction and getattr(record, link.attname) == former_id:
                setattr(record, link.attname, row_id)
        if isinstance(record, Split):
            record.category_id = _current_category(record.category_id)
        if not _exists(type(record), record.pk) and all(_leads_somewhere(record, link) for link in links):
            saved.save()
    if state["label_id"]:
        state["category_id"] = _current_category(state["category_id"])
        labelled = Transaction.objects.filter(pk=row_id, label=None, labels=state["label_id"])
        labelled.update(**state, auto_accepted=False, rule_id=None)


def _current_category(code: str) -> str:
    return Category.objects.filter(pk=code).values_list("merged_into", flat=True).first() or code


def _leads_somewhere(record: Model, link: "ForeignKey[Any, Any]") -> bool:
    target = getattr(record, link.attname)
    return target is None or _exists(link.related_model, target)


def _exists(model: type[Model], pk: object) -> bool:
    return model._base_manager.filter(pk=pk).exists()
