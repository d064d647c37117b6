"""Streaming audio with its long silences shortened, and the way back to its own frames.

A decoder takes the recent mean spectrum for the voice's. After a long silence it would miss the
first words.
"""

from bisect import bisect_right
from collections import deque

import numpy as np

from parsewave.speech.blocks import FRAME

_KEPT_BLOCKS, _BLOCKS_BEFORE_SOUND = 20, 3
_STEADY_RATIO = 4.0  # 6 dB between the loudest block and the quietest; speech has far more
_LEAST_POWER = 1e-9  # about a 16-bit step


class Silences:
    def __init__(self) -> None:
        self._powers: deque[float] = deque(maxlen=_KEPT_BLOCKS)
        self._held: deque[np.ndarray] = deque(maxlen=_BLOCKS_BEFORE_SOUND)
        self._n_taken = self._n_given = 0  # in frames
        self._cuts, self._n_cut = [0], [0]  # from each given frame on, how many have been cut

    def step(self, block: np.ndarray) -> list[np.ndarray]:
        """The blocks to pass on now."""
        self._n_taken += len(block) // FRAME
        self._held.append(block)
        powers = self._powers
        powers.append(float(block.var()) + _LEAST_POWER)
        if len(powers) == _KEPT_BLOCKS and max(powers) < _STEADY_RATIO * min(powers):
            return []
        blocks = list(self._held)
        self._held.clear()
        first, self._n_given = self._n_given, self._n_given + sum(map(len, blocks)) // FRAME
        if (n_cut := self._n_taken - self._n_given) > self._n_cut[-1]:
            self._cuts.append(first)
            self._n_cut.append(n_cut)
        return blocks

    def true_frame(self, given_frame: int) -> int:
        return given_frame + self._n_cut[bisect_right(self._cuts, given_frame) - 1]
