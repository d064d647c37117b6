"""What the views share: words joined to their metrics, and values that JSON can hold."""

import json
import math
from collections.abc import AsyncIterator
from typing import Any

import numpy as np

from parsewave.nodes.bus import count_messages
from parsewave.nodes.messages import HeardWord, Metrics
from parsewave.nodes.node import Port


async def measured_words(
    port: Port, only_new: bool
) -> AsyncIterator[tuple[int, HeardWord, Metrics]]:
    """Each word with its number. With `only_new`, a restarted view does not tell them again."""
    n_old = count_messages(port.journal, "metrics") if only_new and port.is_restarted else 0
    # Metrics first: a view that woke for the word would take a core from the parser.
    async for metrics in port.inputs["metrics"]:
        heard = await port.inputs["words"].next()
        if (number := port.progress.get("count", 0)) >= n_old:
            yield number, heard, metrics
        port.note_word(heard)


def as_json(value: Any) -> str:
    """NaN becomes null, and arrays lists of four significant digits."""
    return json.dumps(_plain(value), separators=(",", ":"), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        known = np.isfinite(value)
        digits = 3 - math.floor(math.log10(np.abs(value[known]).max(initial=1e-30)))
        return np.where(known, value.astype(float).round(digits), None).tolist()  # type: ignore[call-overload]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
