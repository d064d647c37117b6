"""The dashboard's page, and the numbers that it draws."""

from typing import Any

import numpy as np

from parsewave.eeg.channels import Layout
from parsewave.eeg.quality import amplitudes, channel_faults

TRACE_SECONDS = 5
_TRACE_POINTS, _MOST_TRACES = 400, 16


def eeg_view(layout: Layout, volts: np.ndarray) -> dict[str, Any]:
    """Each EEG channel's amplitude and fault, and some traces, from (samples, channels)."""
    picks = [i for i, kind in enumerate(layout.ch_types) if kind == "eeg"] or slice(None)
    names = np.array(layout.ch_names)[picks]
    microvolts = 1e6 * volts[-round(TRACE_SECONDS * layout.sfreq) :, picks]
    amplitude = amplitudes(microvolts, layout.sfreq)
    drawn = np.unique(np.linspace(0, len(names) - 1, _MOST_TRACES).round().astype(int))
    step = min(max(round(TRACE_SECONDS * layout.sfreq / _TRACE_POINTS), 1), len(microvolts))
    traces = (
        microvolts[len(microvolts) % step :, drawn].T.reshape(len(drawn), -1, step).mean(axis=2)
    )
    return {
        "names": names.tolist(),
        "amplitudes": amplitude,
        "faults": channel_faults(amplitude),
        "drawn": drawn.tolist(),
        "traces": traces - np.median(np.nan_to_num(traces), axis=1, keepdims=True),
        "share_per_point": step / layout.sfreq / TRACE_SECONDS,
    }
