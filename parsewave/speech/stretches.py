"""Streaming audio cut at its pauses, into stretches that can be recognised one by one."""

import numpy as np

from parsewave.speech.blocks import FRAME, FRAMES_PER_SECOND

_PAUSE_FRAMES = 30
_PAUSE_ENERGY = 0.003  # of the speech around it: 25 dB down


class Stretches:
    """Ends a stretch at the first pause after `shortest` seconds, or else by `longest`."""

    def __init__(self, shortest: float, longest: float) -> None:
        self._shortest, self._longest = shortest * FRAMES_PER_SECOND, longest * FRAMES_PER_SECOND
        self._samples = np.zeros(0, np.float32)
        self._energy = np.zeros(0)  # (frames,)

    def step(self, block: np.ndarray) -> np.ndarray | None:
        """Take whole frames of samples. Gives the stretch that they complete, if any."""
        self._samples = np.append(self._samples, block)
        self._energy = energy = np.append(self._energy, np.square(block).reshape(-1, FRAME).mean(1))
        if len(energy) >= self._longest:
            # A rounded window finds the middle of the longest pause.
            window, half = np.hanning(2 * _PAUSE_FRAMES + 1), len(energy) // 2
            quietest = np.argmin(np.convolve(energy[half:], window, "valid"))
            return self._cut(half + _PAUSE_FRAMES + int(quietest))
        is_pause = energy[-_PAUSE_FRAMES:].mean() <= _PAUSE_ENERGY * np.quantile(energy, 0.9)
        if is_pause and len(energy) >= self._shortest:
            return self._cut(len(energy) - _PAUSE_FRAMES // 2)
        return None

    def finish(self) -> np.ndarray:
        return self._cut(len(self._energy))

    def _cut(self, frame: int) -> np.ndarray:
        stretch, self._samples = np.split(self._samples, [frame * FRAME])
        self._energy = self._energy[frame:]
        return stretch
