"""The node that sends each word's metrics out as an LSL stream, stamped with the word's onset."""

import asyncio
import math
import time

import numpy as np
from mne_lsl import lsl

from parsewave.nodes.lsl import clock_skew, confine_to_machine
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import Port
from parsewave.nodes.views.plain import measured_words

_LAST_SAMPLE_SECONDS = 0.5


class Outlet:
    def __init__(self, plan: Plan) -> None:
        if not plan.is_live:
            confine_to_machine()
        self._columns = [name for columns in plan.metric_columns for name in columns]
        self._skew = clock_skew() * plan.is_live
        # A resumed session works through its old words again.
        self._not_before = time.perf_counter() - 60 if plan.is_resumed else -math.inf
        # One source id for the whole session lets recorders find it again after a restart.
        source_id = plan.stream_name
        name, labels = plan.config["outlet"]["name"], ["word_number", *self._columns]
        info = lsl.StreamInfo(name, "Metrics", len(labels), 0.0, "float64", source_id)
        info.set_channel_names(labels)
        self._outlet = lsl.StreamOutlet(info, 1)

    async def run(self, port: Port) -> None:
        async for number, heard, metrics in measured_words(port, only_new=True):
            if heard.time > self._not_before:
                values = [number, *(metrics.values[name] for name in self._columns)]
                self._outlet.push_sample(np.array(values, float), heard.time + self._skew)
        await asyncio.sleep(_LAST_SAMPLE_SECONDS * self._outlet.has_consumers)
