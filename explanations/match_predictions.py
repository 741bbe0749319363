"""Matching another system's predictions to stored transactions."""

import polars as pl

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from explanations.models import ExternalPredictionRow, ExternalPredictions
from transactions.imports.fingerprints import DAY_FORMAT, shas_of
from transactions.ledger.customers import application_ids
from transactions.ledger.models import Customer, Transaction

DAYS_PER_BATCH = 30


def match(imported: ExternalPredictions, *, atomic: Atomic) -> None:
    """Store the predictions that match exactly one row by `Sha`, using the application id to break ties."""
    predictions = pl.read_parquet(bytes(imported.waiting)).with_row_index("place")
    pairs = predictions.join(_rows_with(predictions["sha"]), on="sha")
    applicants = application_ids().rename({"application_id": "application"})
    is_known = pl.col("application").is_in(applicants["application"].implode()).fill_null(False)
    of_applicant = pairs.join(applicants, on=["application", "customer_id"], how="semi")
    pairs = pl.concat([pairs.filter(~is_known), of_applicant])
    unambiguous = pairs.filter(pl.col("place").is_unique() & pl.col("id").is_unique()).sort("id")

    with atomic():
        imported.verdicts.all().delete()
    matched = unambiguous.select("predicted", "confidence", transaction_id="id", system_id=imported.pk)
    write_in_batches(matched, lambda batch: bulk.insert(ExternalPredictionRow, batch), atomic=atomic)
    counts = {"matched": len(unambiguous), "ambiguous": pairs["place"].n_unique() - len(unambiguous)}
    samples = bulk.load(Customer.objects.filter(is_sample=True), "id")["id"]
    is_sample = len(unambiguous) > 0 and unambiguous["customer_id"].is_in(samples.implode()).all()
    with atomic():
        ExternalPredictions.objects.filter(pk=imported.pk).update(waiting=b"", is_sample=is_sample, **counts)


def _rows_with(shas: pl.Series) -> pl.DataFrame:
    stored = Transaction.objects.ready()
    found = [bulk.load(stored.exclude(external_id=""), "id", "customer_id", sha="external_id")]
    days = shas.str.extract(r"^(\d{8})-[0-9a-f]{16}$").str.to_date(DAY_FORMAT, strict=False).drop_nulls().unique()
    for some in bulk.chunks(days.to_list(), DAYS_PER_BATCH):
        of_days = stored.filter(external_id="", date__in=some).order_by("pk")
        rows = bulk.load(of_days, "id", "customer_id", "date", "amount", "description", "external_id")
        rows = rows.select("id", "customer_id", sha=shas_of(rows, account=["customer_id"]))
        found.append(rows.filter(pl.col("sha").is_in(shas.implode())))
    return pl.concat(found)
