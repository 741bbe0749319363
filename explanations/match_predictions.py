"""Finding the stored row that each of another system's predictions is about."""

import polars as pl

from core.db import bulk
from core.db.batched_writes import Atomic, write_in_batches
from explanations.models import ExternalPredictionRow, ExternalPredictions
from transactions.imports.fingerprints import DAY_FORMAT, shas_of
from transactions.ledger.customers import application_ids
from transactions.ledger.models import Customer, Transaction

DAYS_PER_BATCH = 30


def match(system: ExternalPredictions, *, atomic: Atomic) -> None:
    """A Sha that fits several rows is left out, unless its application tells which is meant."""
    said = pl.read_parquet(bytes(system.waiting)).with_row_index("place")
    pairs = said.join(_rows_with(said["sha"]), on="sha")
    applicants = application_ids().rename({"application_id": "application"})
    is_known = pl.col("application").is_in(applicants["application"].implode()).fill_null(False)
    theirs = pairs.join(applicants, on=["application", "customer_id"], how="semi")
    pairs = pl.concat([pairs.filter(~is_known), theirs])
    sure = pairs.filter(pl.col("place").is_unique() & pl.col("id").is_unique()).sort("id")

    with atomic():
        system.verdicts.all().delete()
    verdicts = sure.select("predicted", "confidence", transaction_id="id", system_id=system.pk)
    write_in_batches(verdicts, lambda batch: bulk.insert(ExternalPredictionRow, batch), atomic=atomic)
    counts = {"matched": len(sure), "ambiguous": pairs["place"].n_unique() - len(sure)}
    samples = bulk.load(Customer.objects.filter(is_sample=True), "id")["id"]
    is_sample = len(sure) > 0 and sure["customer_id"].is_in(samples.implode()).all()
    with atomic():
        ExternalPredictions.objects.filter(pk=system.pk).update(waiting=b"", is_sample=is_sample, **counts)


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
