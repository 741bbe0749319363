"""A trained classifier after some of its categories have been merged or retired."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch

from core.errors import InputError
from ml.pnn.classifier import Classifier


def with_merged_categories(classifier: Classifier, successors: Mapping[str, str | None]) -> Classifier:
    """`classifier`, never giving a key of `successors`. What it knew of one passes to its successor, if it has one.

    The result is a classifier like any other, so its explanations are exact too.
    """
    model = classifier.model
    names, allowed = list(model.config.categories), model.config.allowed.copy()
    changes = {old: new for old, new in successors.items() if old in names}
    if not changes:
        return classifier
    weights = {name: table.clone() for name, table in model.weights.items()}
    category = model.patterns.category.copy()
    for old, new in changes.items():
        source = names.index(old)
        if new is not None and new not in names:
            names[source] = new
            continue
        if new is not None:
            target = names.index(new)
            category[category == source] = target
            # A score sets one category against the rest, so a union scores the sum, less what the rest score.
            rest = np.asarray((allowed[[0, 2]] & allowed[[0, 2]][:, [target]]).any(axis=0))
            rest[[source, target]] = False
            for table in weights.values():
                table[:, target] += (
                    table[:, source] - table[:, torch.as_tensor(np.flatnonzero(rest))].mean(1).nan_to_num()
                )
        allowed[:, source] = False
    if not allowed.any(axis=1).all():
        raise InputError(
            "Every category that this model knows for money in, or for money out, is retired. Train another."
        )
    config = replace(model.config, categories=tuple(names), allowed=allowed)
    patterns = replace(model.patterns, category=category)
    return replace(classifier, model=replace(model, config=config, weights=weights, patterns=patterns))
