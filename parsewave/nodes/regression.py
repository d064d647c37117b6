"""The node that joins each word to its metrics and its EEG, and updates the coefficients.

It reads EEG only as far as the current word needs. The rest waits in the journal, so memory
stays flat however late the words or their metrics are.
"""

import math
import time

import numpy as np

from parsewave.eeg.epochs import Epoch, Epocher
from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.nodes.bus import Subscription
from parsewave.nodes.messages import FinalFit, HeardWord, Outcome, Plan
from parsewave.nodes.node import Port
from parsewave.speech.lexicon import CONTENT, FUNCTION
from parsewave.speech.words import with_metrics
from parsewave.stats.word_fits import WordFits
from parsewave.status import Status

_BACKLOG_SECONDS = 30


class Regression:
    def __init__(self, plan: Plan) -> None:
        window, self._sfreq = EpochSettings(**plan.config["epochs"]), plan.stream.sfreq
        self._epocher = Epocher(plan.preparation, EegSettings(**plan.config["eeg"]), window)
        regions = np.array(list(plan.regions.values()))
        self._fits = WordFits(plan.terms, regions, len(window.times(self._sfreq)))
        self._last_arrival = -math.inf

    async def run(self, port: Port) -> None:
        progress, results = port.progress, port.outputs["results"]
        async for heard in port.inputs["words"]:
            if (metrics := await port.inputs["metrics"].next()) is None:
                break
            word = with_metrics(heard.word, metrics.values)
            epoch = await self._epoch_of(heard, port.inputs["eeg"])
            status, latency = epoch.status, None
            if epoch.data is not None and not self._fits.can_use(word):
                status = Status.MISSING_PREDICTOR
            elif epoch.data is not None:
                self._fits.step([word], epoch.data[np.newaxis])
                fits = self._fits.fits(word.word_class, with_stderr=False)
                if metrics.sent <= self._last_arrival:
                    latency = time.perf_counter() - self._last_arrival
                progress[word.word_class] = max(fit.n_words for fit in fits.values())
            results.publish(Outcome(status.value, epoch.sample, epoch.worst_channel, latency))
            progress["count"] = progress.get("count", 0) + 1
        for word_class in (CONTENT, FUNCTION):
            for name, fit in self._fits.fits(word_class).items():
                results.publish(FinalFit(word_class, name, fit))

    async def _epoch_of(self, heard: HeardWord, eeg: Subscription) -> Epoch:
        if math.isnan(heard.time):
            return Epoch(Status.NO_ONSET if heard.has_marker else Status.NO_MARKER)
        while (epoch := self._epocher.take(heard.time)) is None:
            if (chunk := await eeg.next()) is None:
                self._epocher.close()
                self._last_arrival = -math.inf
                continue
            self._last_arrival, chunks = chunk.arrived, [chunk]
            while chunk.stamps[-1] - chunks[0].stamps[0] < _BACKLOG_SECONDS and (
                chunk := eeg.take()
            ):
                chunks.append(chunk)
            data, stamps = [c.data for c in chunks], [c.stamps for c in chunks]
            self._epocher.push(np.concatenate(data), np.concatenate(stamps))
        return epoch
