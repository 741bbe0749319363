"""Fit the starter model's widths on the validation businesses, and print them for `ml/pnn/starter_widths.py`.

python -m benchmarks.calibrate_starter

Half of a row's weight is its share of its business's money, and half is its share of the rows. Each business is seen
three times: as it is, with its descriptions cut, and with a few payers labelled, to learn what that says of the rest.
"""

import numpy as np
import polars as pl
import torch

from benchmarks.unseen import load_businesses
from ml.behaviour.facts import with_behaviour
from ml.features.inputs import Inputs
from ml.pnn.classifier import Classifier
from ml.pnn.kernel import SCORE_TERMS, Widths, logits
from ml.pnn.kernel_inputs import kernel_inputs
from ml.pnn.lbfgs import minimise
from ml.pnn.profiles import CounterpartyCounts
from ml.pnn.starter_widths import widths_from
from ml.starter.model import train_starter_model

PULL, ROWS_A_BUSINESS, LABELLED_PAYERS, CUT_WIDTH = 0.15, 250, 10, 24
# Some true categories are a matter of opinion, so no one row may cost more than this.
LARGEST_LOSS = 8.0
PAYER = ["customer", "counterparty", "credit"]


def weighted_batches(model: Classifier, rows: pl.DataFrame, *, payers_labelled: int, weight: float) -> list[tuple]:
    random, size = np.random.default_rng(0), pl.col("amount").abs()
    rows = rows.with_columns(
        weight=(size / size.sum() + 1 / pl.len()).over("customer") / 2, credit=pl.col("amount") > 0, category="truth"
    )
    payers = rows.group_by(PAYER, maintain_order=True).agg(pl.col("weight").sum())
    payers = payers.with_columns(luck=random.exponential(1 / payers["weight"].to_numpy()))
    labelled = payers.filter(pl.col("luck").rank().over("customer") <= payers_labelled)
    own = model.own_bank(rows.join(labelled, on=PAYER, how="semi"))
    asked = rows.join(labelled, on=PAYER, how="anti", maintain_order="left")
    chance = (asked["weight"] * ROWS_A_BUSINESS).clip(upper_bound=1).to_numpy()
    asked = asked.with_columns(pl.col("weight") * weight / chance).filter(random.random(len(asked)) < chance)

    truth = torch.tensor(asked["truth"].cast(pl.Enum(model.categories)).to_physical().cast(pl.Int64).to_numpy())
    weights = torch.tensor(asked["weight"].to_numpy(), dtype=torch.float32)
    history = CounterpartyCounts.of_rows(Inputs.of(rows, model.groups))
    batches = kernel_inputs(model.model, Inputs.of(asked, model.groups), own, history)
    return [(batch, truth[places], weights[places]) for places, batch in batches]


def fit_shifts(batches: list[tuple]) -> torch.Tensor:
    usual = Widths.usual(torch.device("cpu"))

    @torch.enable_grad()
    def objective(point: torch.Tensor) -> tuple[float, torch.Tensor]:
        shifts = point.detach().requires_grad_()
        loss = PULL * (shifts**2).sum()
        for batch, truth, weights in batches:
            losses = torch.nn.functional.cross_entropy(logits(batch, widths_from(shifts)), truth, reduction="none")
            loss = loss + losses.clamp(max=LARGEST_LOSS) @ weights
        return float(loss.detach()), torch.autograd.grad(loss, shifts)[0]

    return minimise(objective, torch.zeros(2 + len(SCORE_TERMS) + len(usual.own)), steps=40, memory=20, tolerance=1e-5)


def main() -> None:
    model, businesses = train_starter_model(), load_businesses("validation")
    whole, cut = (
        pl.concat([with_behaviour(business.enriched(width=width)) for business in businesses], how="diagonal_relaxed")
        for width in (None, CUT_WIDTH)
    )
    batches = [
        *weighted_batches(model, whole, payers_labelled=0, weight=0.6),
        *weighted_batches(model, cut, payers_labelled=0, weight=0.3),
        *weighted_batches(model, whole, payers_labelled=LABELLED_PAYERS, weight=1),
    ]
    sharpness, bias, *rest = (round(shift, 2) for shift in fit_shifts(batches).tolist())
    terms = {name: shift for name, shift in zip(SCORE_TERMS, rest, strict=False) if shift}
    print(f"SHARPNESS = {sharpness}\nTERM_SHARPNESS = {terms}\nOWN = {rest[len(SCORE_TERMS) :]}\nSHARED_BIAS = {bias}")


if __name__ == "__main__":
    main()
