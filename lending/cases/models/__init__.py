from lending.cases.models.cases import Adjustment, Case, Document, ErasedCase, Event
from lending.cases.models.customers import ProtectedAttribute, RecordedEdit, TransferRuling
from lending.cases.models.decisions import Appeal, Decision, DecisionStatement, SecondOpinion

__all__ = [
    "Adjustment",
    "Appeal",
    "Case",
    "Decision",
    "DecisionStatement",
    "Document",
    "ErasedCase",
    "Event",
    "ProtectedAttribute",
    "RecordedEdit",
    "SecondOpinion",
    "TransferRuling",
]
