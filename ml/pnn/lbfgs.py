"""Limited-memory BFGS.

PyTorch's own takes over a second to import its compiler, and copies the weights several times in every line search.
"""

from collections import deque
from collections.abc import Callable

import torch

Objective = Callable[[torch.Tensor], tuple[float, torch.Tensor]]

SUFFICIENT_DECREASE = 1e-4
BACKTRACKS = 12


def minimise(objective: Objective, start: torch.Tensor, *, steps: int, memory: int, tolerance: float) -> torch.Tensor:
    """Descend from `start`, until the value has twice running fallen by less than the share `tolerance`.

    `objective` gives the value and the gradient at a vector.
    """
    point, (value, gradient) = start, objective(start)
    history: deque[tuple[torch.Tensor, torch.Tensor, float]] = deque(maxlen=memory)
    stalls = 0
    for _ in range(steps):
        move = _direction(gradient, history)
        for _ in range(BACKTRACKS):
            reached = point + move
            new_value, new_gradient = objective(reached)
            if new_value <= value + SUFFICIENT_DECREASE * float(gradient @ move):
                break
            move *= 0.3
        else:
            break
        change = torch.sub(new_gradient, gradient, out=gradient)
        if (curvature := float(move @ change)) > 1e-12:
            history.append((move, change, curvature))
        stalls = stalls + 1 if value - new_value <= tolerance * abs(value) else 0
        point, value, gradient = reached, new_value, new_gradient
        if stalls == 2:
            break
    return point


def _direction(gradient: torch.Tensor, history: deque[tuple[torch.Tensor, torch.Tensor, float]]) -> torch.Tensor:
    direction = -gradient
    if not history:
        return direction / max(float(gradient.norm()), 1)
    shares = []
    for move, change, curvature in reversed(history):
        shares.append(float(move @ direction) / curvature)
        direction.sub_(change, alpha=shares[-1])
    _, change, curvature = history[-1]
    direction *= curvature / float(change @ change)
    for (move, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction.add_(move, alpha=share - float(change @ direction) / curvature)
    return direction
