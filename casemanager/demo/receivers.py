"""Cleans up after the sample customers once they have all been erased."""

from casemanager.governance.models import DriftRun, Incident, Promotion, Validation
from casemanager.privacy.models import Erasure
from explanations.models import ExternalPredictions, Study
from transactions.alerts.models import RuleSearch
from transactions.learning.models import Dataset, ModelVersion
from transactions.ledger.models import Customer
from transactions.trials.models import Trial

SAMPLE_RESULTS = (
    Incident,
    DriftRun,
    Validation,
    RuleSearch,
    Study,
    Trial,
    ExternalPredictions,
    Promotion,
    ModelVersion,
    Dataset,
)


def delete_sample_models(*, erasure: Erasure, customer: Customer, **_: object) -> None:
    """When the last sample customer is deleted, delete the models, datasets and reports that were made from them."""
    if not customer.is_sample or Customer.objects.filter(is_sample=True).exists():
        return
    erasure.journal["files"] += ModelVersion.objects.filter(is_sample=True).values_list("file", flat=True)
    erasure.save_progress()
    for table in SAMPLE_RESULTS:
        table.objects.filter(is_sample=True).delete()
