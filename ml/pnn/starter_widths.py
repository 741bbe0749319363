"""The widths of a model that has learned from simulated rows, until people's labels show better ones.

They were fitted by money on businesses that the simulator did not write: see `benchmarks/calibrate_starter.py`.
"""

from dataclasses import replace

import torch

from ml.pnn.kernel import SCORE_TERMS, VOTER_TERMS, Widths
from ml.pnn.kernel_inputs import CONTEXT

# A new customer's few labels are no habit, and one for the rent must not move its other payees.
NEW_CUSTOMER_WEIGHTS = {"habits": 1e-9}
# Each is added to the usual width, so for a sharpness or a distance it is the log of a factor.
SHARPNESS = 0.3
TERM_SHARPNESS = {
    "prior": 0.12,
    "words": -0.16,
    "word_pairs": -0.09,
    "counterparty": 0.07,
    "kind": 0.55,
    "channel": 0.17,
    "tag": 0.14,
    "recurrence": 0.26,
    "size": 0.2,
    "roundness": -0.3,
    "usual_amount": -0.21,
    "calendar": 0.4,
    "industry": -0.26,
    "industry_counterparty": -0.01,
    "rhythm": -0.39,
    "share": 0.08,
    "both_ways": 0.2,
    "instalments": 0.15,
    "leg": 0.04,
    "account": -0.35,
    "peers": -0.28,
}
OWN = [-0.27, -0.02, -0.03, 0.0, 0.07, -0.12, -0.0, 0.05, -0.01, 0.41, 0.0, 0.01]
SHARED_BIAS = 0.04


def starter_widths(device: torch.device) -> Widths:
    terms = [TERM_SHARPNESS.get(name, 0.0) for name in SCORE_TERMS]
    return widths_from(torch.tensor([SHARPNESS, SHARED_BIAS, *terms, *OWN], device=device))


def widths_from(shifts: torch.Tensor) -> Widths:
    """The family of widths that the starter's are fitted within.

    `shifts` has the sharpness, the shared patterns' bias, each of `SCORE_TERMS`, then the own patterns' terms.
    """
    widths = Widths.usual(shifts.device, new_customer_weights=NEW_CUSTOMER_WEIGHTS)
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
