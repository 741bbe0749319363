"""Which of the lender's own loans to a customer are not yet on that customer's statements."""

from collections.abc import Sequence
from math import isclose

import polars as pl

from lending.cashflow.debt_positions import Position
from lending.cashflow.flows import among
from lending.cashflow.loans import Commitment

# A loan book's instalment differs a little from ours, since it counts days and may charge an account fee.
TOLERANCE = 0.05


def find_unseen_commitments(
    commitments: Sequence[Commitment], positions: list[Position], rows: pl.DataFrame
) -> list[Commitment]:
    """The commitments that no running instalment accounts for. One instalment accounts for one commitment at most.

    An instalment accounts for a commitment if it has the same size and frequency, and began after the approval.
    """
    running = [(position, one) for position in positions for one in position.instalments]
    unseen = []
    for commitment in commitments:
        loan = commitment.loan
        for place, (position, instalment) in enumerate(running):
            if (
                instalment.cadence.a_year == loan.instalments_a_year
                and isclose(instalment.amount, loan.instalment, rel_tol=TOLERANCE)
                and not _was_paid_before(commitment, position, rows)
            ):
                del running[place]
                break
        else:
            unseen.append(commitment)
    return unseen


def _was_paid_before(commitment: Commitment, position: Position, rows: pl.DataFrame) -> bool:
    instalment = commitment.loan.instalment
    alike = (pl.col("amount") + instalment).abs() <= TOLERANCE * instalment
    return not rows.filter(among(position.rows), alike, pl.col("date") < commitment.approved_on).is_empty()
