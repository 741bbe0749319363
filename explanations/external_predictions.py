"""Importing and removing another system's predictions."""

import io

from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from core.audit.trail import record
from core.errors import InputError
from explanations import tasks
from explanations.models import ExternalPredictions
from explanations.read_predictions import read_predictions
from transactions.formats import limits
from transactions.ledger.categories import category_names


def import_predictions(
    name: str, file: "UploadedFile[bytes]", *, by: User, sample: bool = False
) -> ExternalPredictions:
    """Validate and store a file of predictions, and queue the job that matches them to stored rows."""
    limits.at_most_bytes(file.size or 0, limits.DOCUMENT_BYTES, "for predictions")
    predictions, packed = read_predictions(file.read(), category_names()), io.BytesIO()
    predictions.write_parquet(packed)
    fields = {"waiting": packed.getvalue(), "rows": len(predictions), "is_sample": sample, "created_by": by}
    with transaction.atomic():
        imported, is_new = ExternalPredictions.objects.get_or_create(name=name, defaults=fields)
        if not is_new:
            raise InputError(f"There is already a system called “{name}”. Remove it, or choose another name.")
        imported.job = tasks.match_predictions.enqueue(by=by, system=imported.pk)
        imported.save(update_fields=["job"])
        record("predictions.import", imported, by=by, rows=imported.rows)
    return imported


@transaction.atomic
def remove_predictions(imported: ExternalPredictions, *, by: User) -> None:
    record("predictions.remove", imported, by=by)
    imported.delete()
