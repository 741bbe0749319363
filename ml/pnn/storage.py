"""A model as bytes: a safetensors file of hashes, label ids and numbers, whose JSON header holds its checksum."""

import hashlib
import json
from dataclasses import fields, replace
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from core.errors import InputError
from ml.features.groups import FEATURE_VERSION
from ml.features.vocabulary import Vocabulary
from ml.pnn.fitted_model import FittedModel, ModelConfig
from ml.pnn.kernel import SCORE_TERMS, Widths
from ml.pnn.patterns import Patterns

# The checksum covers the whole file, with these zeros standing in its own place.
UNSEALED = b"0" * 64
SEAL_LABEL = b'"sha256":"'


def dump(model: FittedModel, widths: Widths) -> bytes:
    config = model.config
    settings = {
        "feature_version": FEATURE_VERSION,
        "categories": config.categories,
        "allowed": config.allowed.tolist(),
        "groups": config.groups,
        "seed": config.seed,
        "largest_cents": model.largest_cents,
        "scored": list(model.weights),
        "vocabularies": list(model.vocabularies),
    }
    arrays = _arrays("patterns", model.patterns) | _arrays("widths", widths)
    arrays["settings"] = np.frombuffer(json.dumps(settings).encode(), np.uint8)
    for name, vocabulary in model.vocabularies.items():
        arrays |= _arrays(f"vocabulary.{name}", vocabulary)
    arrays |= {f"weights.{name}": weights.cpu().numpy() for name, weights in model.weights.items()}
    arrays |= {f"sources.{name}": sources for name, sources in model.sources.items()}
    data = safetensors.numpy.save(arrays, metadata={"sha256": UNSEALED.decode()})
    return data.replace(SEAL_LABEL + UNSEALED, SEAL_LABEL + _checksum(data), 1)


def load(data: bytes, device: torch.device) -> tuple[FittedModel, Widths]:
    if SEAL_LABEL not in data or _seal(data) != _checksum(data):
        raise InputError(
            "The model file is damaged: its checksum does not match. Restore it, or train the model again."
        )
    arrays = safetensors.numpy.load(data)
    settings = json.loads(arrays["settings"].tobytes())
    if settings["feature_version"] != FEATURE_VERSION:
        raise InputError(
            f"The model was trained on version {settings['feature_version']} of the features, "
            f"and this program computes version {FEATURE_VERSION}. Train it again."
        )

    def parts(prefix: str, kind: Any) -> list[NDArray[Any]]:
        return [arrays[f"{prefix}.{field.name}"] for field in fields(kind)]

    allowed = np.array(settings["allowed"])
    model = FittedModel(
        config=ModelConfig(tuple(settings["categories"]), allowed, tuple(settings["groups"]), settings["seed"], device),
        vocabularies={name: Vocabulary(*parts(f"vocabulary.{name}", Vocabulary)) for name in settings["vocabularies"]},
        weights={name: torch.tensor(arrays[f"weights.{name}"], device=device) for name in settings["scored"]},
        patterns=Patterns(*parts("patterns", Patterns)),
        largest_cents=settings["largest_cents"],
        sources={name: arrays[f"sources.{name}"] for name in settings["scored"]},
    )
    widths = Widths(*(torch.tensor(part, device=device) for part in parts("widths", Widths)))
    # A model has no widths for the features that were added after it was trained, and no weights for them either.
    newer = len(SCORE_TERMS) - widths.term_sharpness.shape[1]
    return model, replace(widths, term_sharpness=torch.nn.functional.pad(widths.term_sharpness, (0, 0, 0, newer)))


def _arrays(prefix: str, record: Any) -> dict[str, NDArray[Any]]:
    values = {f"{prefix}.{field.name}": getattr(record, field.name) for field in fields(record)}
    return {name: np.ascontiguousarray(v.cpu() if torch.is_tensor(v) else v) for name, v in values.items()}


def _seal(data: bytes) -> bytes:
    start = data.index(SEAL_LABEL) + len(SEAL_LABEL)
    return data[start : start + len(UNSEALED)]


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data.replace(SEAL_LABEL + _seal(data), SEAL_LABEL + UNSEALED, 1)).hexdigest().encode()
