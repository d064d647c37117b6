"""MNE recordings whose samples are fetched when needed, so memory does not grow with length."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mne
import numpy as np


class LazyRaw(mne.io.BaseRaw):
    """`take` gives (samples, channels) from a start to a stop."""

    def __init__(
        self, info: mne.Info, n_samples: int, take: Callable[[int, int], np.ndarray]
    ) -> None:
        super().__init__(
            info, last_samps=[n_samples - 1], raw_extras=[{"take": take}], verbose="error"
        )

    def _read_segment_file(
        self, data: np.ndarray, idx: Any, fi: int, start: int, stop: int, cals: Any, mult: Any
    ) -> None:
        taken = self._raw_extras[fi]["take"](start, stop).T
        data[:] = taken[idx] if mult is None else mult @ taken[idx]


def write_raw(
    path: Path,
    info: mne.Info,
    chunks: Iterator[np.ndarray],
    n_samples: int,
    annotations: mne.Annotations,
    precision: str,
) -> None:
    """Chunks are (samples, channels), stored in `single` or `double` precision."""
    held, held_from = np.zeros((0, info["nchan"])), 0

    def take(start: int, stop: int) -> np.ndarray:
        nonlocal held, held_from
        parts, end = [held], held_from + len(held)
        while end < stop:
            parts.append(next(chunks))
            end += len(parts[-1])
        held = (np.concatenate(parts) if len(parts) > 1 else held)[start - held_from :]
        held_from = start
        return held[: stop - start]

    raw = LazyRaw(info, n_samples, take)
    raw.set_annotations(annotations, emit_warning=False, verbose="error")
    raw.save(path, fmt=precision, verbose="error")
