"""Writes a FIF file from chunks that are read as it goes, so memory does not grow with length."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mne
import numpy as np


class _ChunkedRaw(mne.io.BaseRaw):
    """Can be read once, from start to end."""

    def __init__(
        self, info: mne.Info, n_samples: int, take: Callable[[int, int], np.ndarray]
    ) -> None:
        super().__init__(
            info, last_samps=[n_samples - 1], raw_extras=[{"take": take}], verbose="error"
        )

    def _read_segment_file(
        self, data: np.ndarray, idx: Any, fi: int, start: int, stop: int, cals: Any, mult: Any
    ) -> None:
        data[:] = self._raw_extras[fi]["take"](start, stop).T[idx]


def write_raw(
    path: Path,
    info: mne.Info,
    chunks: Iterator[np.ndarray],
    n_samples: int,
    annotations: mne.Annotations,
) -> None:
    """Chunks are (samples, channels), and are stored in double precision."""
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

    raw = _ChunkedRaw(info, n_samples, take)
    raw.set_annotations(annotations, emit_warning=False, verbose="error")
    raw.save(path, fmt="double", verbose="error")
