from casemanager.governance.models.changes import ChangeCheck, Promotion
from casemanager.governance.models.monitoring import DriftRun, Incident, Limits, Validation

__all__ = ["ChangeCheck", "DriftRun", "Incident", "Limits", "Promotion", "Validation"]
