"""Adds pitch units to Mood. They learn from synthetic contours, so they favour no voice."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from parsewave.models.parsec.intonation import (
    N_CONTOUR_INPUTS,
    contour,
    rise_score,
    synthetic_pitch,
)
from parsewave.models.parsec.training import TORCH

_UNITS, _CONTOURS, _UPDATES = 32, 8000, 400
_SHAPES = {
    "reads": (N_CONTOUR_INPUTS, _UNITS),
    "bias": (_UNITS,),
    "writes": (_UNITS,),
    "output_bias": (1,),
}


def train_pitch_units(seed: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)
    examples = [
        (heard, rising)
        for rising in [True, False] * (_CONTOURS // 2)
        if (heard := contour(synthetic_pitch(random, rising))) is not None
    ]
    contours, rises = (torch.tensor(np.array(part)).float() for part in zip(*examples, strict=True))
    weights = {
        name: torch.tensor(random.normal(0, 0.1, shape), dtype=torch.float32, requires_grad=True)
        for name, shape in _SHAPES.items()
    }
    optimiser = torch.optim.Adam(weights.values(), weight_decay=1e-3)
    for done in range(_UPDATES):
        optimiser.param_groups[0]["lr"] = 0.05 * (1 - done / _UPDATES)
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(rise_score(weights, contours, TORCH), rises).backward()
        optimiser.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}
