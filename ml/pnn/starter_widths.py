"""The widths of a model that has learned from simulated rows, until people's labels show better ones.

They were fitted by money on businesses that the simulator did not write: see `benchmarks/calibrate_starter.py`.
"""

from dataclasses import replace

import torch

from ml.pnn.kernel import SCORE_TERMS, VOTER_TERMS, Widths
from ml.pnn.kernel_inputs import CONTEXT

# Each is added to the usual width, so for a sharpness or a distance it is the log of a factor.
SHARPNESS = 0.32
TERM_SHARPNESS = {
    "prior": 0.15,
    "words": -0.17,
    "word_pairs": -0.1,
    "counterparty": 0.02,
    "kind": 0.54,
    "channel": 0.24,
    "tag": 0.1,
    "recurrence": 0.24,
    "size": 0.16,
    "roundness": -0.32,
    "usual_amount": -0.21,
    "calendar": 0.32,
    "industry": -0.3,
    "industry_counterparty": -0.01,
    "habits": -0.23,
    "rhythm": -0.38,
    "share": 0.11,
    "both_ways": 0.2,
    "instalments": 0.09,
    "leg": 0.07,
    "account": -0.37,
    "peers": -0.05,
}
OWN = [-0.18, -0.01, -0.01, 0.0, 0.02, -0.22, 0.03, 0.05, 0.0, 0.4, 0.0, 0.0]
SHARED_BIAS = 0.05


def starter_widths(device: torch.device) -> Widths:
    terms = [TERM_SHARPNESS.get(name, 0.0) for name in SCORE_TERMS]
    return shifted(Widths.usual(device), torch.tensor([SHARPNESS, SHARED_BIAS, *terms, *OWN], device=device))


def shifted(widths: Widths, shifts: torch.Tensor) -> Widths:
    """`shifts` has the sharpness, the shared patterns' bias, each of `SCORE_TERMS`, then the own patterns' terms."""
    overall, bias, terms, own = shifts.split_with_sizes([1, 1, len(SCORE_TERMS), len(widths.own)])
    always = torch.eye(len(CONTEXT), device=shifts.device)[CONTEXT.index("always")]
    of_bias = torch.eye(len(VOTER_TERMS), device=shifts.device)[VOTER_TERMS.index("bias")]
    return replace(
        widths,
        sharpness=widths.sharpness + overall * always,
        term_sharpness=widths.term_sharpness + terms[:, None] * always,
        own=widths.own + own,
        shared=widths.shared + bias * of_bias,
    )
