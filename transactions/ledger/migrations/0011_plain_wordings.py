"""Take the accents off stored wordings, so that a search finds their rows with or without them. Their ids stay."""

import polars as pl
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from core.text import plain_column

BATCH = 500


def make_plain(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    model = apps.get_model("ledger", "Wording")
    wide = [row for row in model.objects.values_list("pk", "text").iterator() if not row[1].isascii()]
    wordings = pl.DataFrame(wide, schema={"id": pl.Int64, "text": pl.String}, orient="row")
    for batch in wordings.with_columns(plain_column(pl.col("text"))).iter_slices(BATCH):
        # SQLite's search index follows deletes and inserts, but not updates.
        model.objects.filter(pk__in=batch["id"].to_list()).delete()
        model.objects.bulk_create(model(**row) for row in batch.iter_rows(named=True))


class Migration(migrations.Migration):
    dependencies = [("ledger", "0010_filter_indexes")]
    operations = [migrations.RunPython(make_plain, migrations.RunPython.noop)]
