from transactions.learning.models.datasets import Dataset, DatasetPart
from transactions.learning.models.pools import ImportedPool, PoolDraw
from transactions.learning.models.versions import Comparison, HeldOut, ModelVersion, ShadowPrediction

__all__ = [
    "Comparison",
    "Dataset",
    "DatasetPart",
    "HeldOut",
    "ImportedPool",
    "ModelVersion",
    "PoolDraw",
    "ShadowPrediction",
]
