"""What is asked of a regression, and what it answers."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Term:
    """A target in its own model, with an intercept and controls."""

    name: str
    target: str
    controls: list[str]


@dataclass(frozen=True)
class Fit:
    n_words: int
    beta: np.ndarray | None = None
    """(outputs,) per unit of the target; None if it cannot be fitted."""
    stderr: np.ndarray | None = None
    problem: str = ""
    dropped_controls: list[str] = field(default_factory=list)
    """Constant ones, and those collinear with earlier ones."""
    dof: int = 0
