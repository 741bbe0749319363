"""Check that training and classifying on another device, such as a GPU, agree with the CPU.

python -m benchmarks.devices cuda
"""

import sys
from datetime import date

import numpy as np

from ml.categories import DEFAULT_CATEGORIES
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from ml.simulator.simulate import simulate
from ml.starter import starter_rows


def main(device):
    directions = {category.code: category.direction for category in DEFAULT_CATEGORIES}
    rows = enrich(simulate(customers=20, seed=77, end=date(2026, 12, 31), simple=True).rows)
    context = {"own": rows.gather_every(50), "history": rows}
    on_cpu = Classifier.fit(starter_rows(), directions=directions)
    expected = on_cpu.predict(rows, **context)
    print(f"{len(rows):,} simulated rows; on the CPU {(expected.category == rows['category']).mean():.2%} are right")

    moved = Classifier.from_bytes(on_cpu.to_bytes(), device=device)
    trained = Classifier.fit(starter_rows(), directions=directions, device=device)
    models = {
        f"trained on the CPU, run on {device}": moved,
        f"trained and run on {device}": trained,
        f"trained on {device}, run on the CPU": Classifier.from_bytes(trained.to_bytes()),
    }
    for name, model in models.items():
        found = model.predict(rows, **context)
        print(
            f"{name}: {(found.category == expected.category).mean():.3%} of categories agree, "
            f"{(found.category == rows['category']).mean():.2%} are right, "
            f"largest gap in a probability {np.abs(found.probabilities - expected.probabilities).max():.1e}"
        )
    pairs = zip(on_cpu.explain(rows[:200], **context), moved.explain(rows[:200], **context), strict=True)
    gap = max(abs(ours.groups[group] - theirs.groups[group]) for ours, theirs in pairs for group in ours.groups)
    print(f"largest gap in a Shapley value {gap:.1e}")


if __name__ == "__main__":
    main(sys.argv[1])
