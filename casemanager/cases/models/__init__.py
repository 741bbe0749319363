from casemanager.cases.models.cases import Adjustment, Case, Document, Event
from casemanager.cases.models.customers import ProtectedAttribute, TransferRuling
from casemanager.cases.models.decisions import Appeal, Decision, Reliance, SecondOpinion
from casemanager.cases.models.policies import PolicyVersion

__all__ = [
    "Adjustment",
    "Appeal",
    "Case",
    "Decision",
    "Document",
    "Event",
    "PolicyVersion",
    "ProtectedAttribute",
    "Reliance",
    "SecondOpinion",
    "TransferRuling",
]
