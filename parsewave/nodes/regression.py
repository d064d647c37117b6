"""The node that joins each word to its metrics and its EEG, and updates the coefficients.

It reads EEG only as far as the current word needs. The rest waits in the journal, so memory
stays flat however late the words or their metrics are.
"""

import copy
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import replace

import numpy as np

from parsewave.eeg.channels import window_regions
from parsewave.eeg.epochs import Epoch, Epocher
from parsewave.eeg.settings import EegSettings, EpochSettings
from parsewave.nodes.messages import FinalEvidence, FinalFit, HeardWord, Outcome, Plan, Tick
from parsewave.nodes.node import Input, Port
from parsewave.speech.lexicon import CONTENT, FUNCTION, typical_log_frequency
from parsewave.speech.words import Word, with_metrics
from parsewave.stats.group_settings import RoiSettings
from parsewave.stats.monitor import Monitor
from parsewave.stats.word_fits import WordFits
from parsewave.status import Status

_BACKLOG_SECONDS, _BACKLOG_WORDS = 30, 12
_BEHIND_SECONDS = 0.5


class Regression:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    async def run(self, port: Port) -> None:
        plan, results = self._plan, port.outputs["results"]
        if "calibration" in port.inputs:
            plans = [settled async for settled in port.inputs["calibration"]]
            if not plans or not (plan := plans[-1]).is_settled:
                return  # no EEG came, or that node failed and has said why
        eeg, tally = _TimedEpochs(plan, port.inputs["eeg"], port.inputs["events"]), _Tally(plan)
        hearing, before_hearing = 0, (tally, eeg.epocher.rule)
        async for heard in _with_next_frequency(port.inputs["words"], plan.config["language"]):
            if (metrics := await port.inputs["metrics"].next()) is None:
                break
            if heard.hearing != hearing:
                if heard.replaces:
                    n_void = tally.statuses.total() - before_hearing[0].statuses.total()
                    tally, eeg.epocher.rule = before_hearing
                    tally.statuses[Status.RESTARTED.value] += n_void
                hearing, before_hearing = heard.hearing, copy.deepcopy((tally, eeg.epocher.rule))
            epoch = await eeg.epoch_of(heard)
            status, latency = tally.add(with_metrics(heard.word, metrics.values), epoch), None
            if len(tally.waiting) >= (_BACKLOG_WORDS if eeg.is_behind else 1):
                tally.update(port.progress)
                if status is Status.USED and not eeg.is_behind and metrics.sent <= eeg.last_arrival:
                    latency = time.perf_counter() - eeg.last_arrival
            results.publish(Outcome(status.value, epoch.sample, epoch.worst_channel, latency))
            port.progress["statuses"] = dict(tally.statuses)
            port.note_word(heard)
        tally.update(port.progress)
        for word_class in (CONTENT, FUNCTION):
            for name, fit in tally.fits.fits(word_class).items():
                results.publish(FinalFit(word_class, name, fit))
        results.publish(FinalEvidence(tally.monitor.watched()))


async def _with_next_frequency(words: Input, language: str) -> AsyncIterator[HeardWord]:
    heard = await words.next()
    while heard:
        if "log_freq_next" in (values := heard.word.values):
            yield heard
            heard = await words.next()
            continue
        following = await words.next()
        value = following.word.values["log_freq"] if following else typical_log_frequency(language)
        yield replace(heard, word=replace(heard.word, values=values | {"log_freq_next": value}))
        heard = following


class _TimedEpochs:
    def __init__(self, plan: Plan, eeg: Input, events: Input) -> None:
        window = EpochSettings(**plan.config["epochs"])
        self.epocher = Epocher(plan.preparation, EegSettings(**plan.config["eeg"]), window)
        self._plan, self._eeg, self._events = plan, eeg, events
        self.last_arrival, self._last_span = -math.inf, 0.0

    @property
    def is_behind(self) -> bool:
        return max(self._last_span, time.perf_counter() - self.last_arrival - 1) > _BEHIND_SECONDS

    async def epoch_of(self, heard: HeardWord) -> Epoch:
        if heard.paused:
            return Epoch(Status.PAUSED)
        if math.isnan(heard.time):
            return Epoch(Status.NO_ONSET if heard.has_marker else Status.NO_MARKER)
        while (epoch := self.epocher.take(heard.time)) is None:
            await self._push_what_is_there()
        return epoch

    async def _push_what_is_there(self) -> None:
        data, times, n_samples = list[np.ndarray](), [], 0
        while n_samples < _BACKLOG_SECONDS * self._plan.stream.sfreq:
            if (event := self._events.take() if data else await self._events.next()) is None:
                break
            if isinstance(event, Tick) and (chunk := await self._eeg.next()):
                self.epocher.add_edges(event.resets)
                data.append(chunk.data)
                times.append(event.times)
                n_samples, self.last_arrival = n_samples + len(chunk.data), chunk.arrived
        if data:
            self._last_span = n_samples / self._plan.stream.sfreq
            self.epocher.push(self._plan.in_volts(np.concatenate(data)), np.concatenate(times))
        else:
            self.epocher.close()
            self.last_arrival = -math.inf


class _Tally:
    """All that the words so far have added up to. A restarted segment goes back to a copy."""

    def __init__(self, plan: Plan) -> None:
        self._times = EpochSettings(**plan.config["epochs"]).times(plan.stream.sfreq)
        self.fits = WordFits(plan.terms, np.array(list(plan.regions.values())), len(self._times))
        self.monitor = monitor_of(plan)
        self.statuses: Counter[str] = Counter()
        self.waiting: list[tuple[Word, np.ndarray]] = []

    def add(self, word: Word, epoch: Epoch) -> Status:
        status = epoch.status
        if epoch.data is not None and not self.fits.can_use(word):
            status = Status.MISSING_PREDICTOR
        elif epoch.data is not None:
            self.waiting.append((word, epoch.data))
            if word.word_class == CONTENT:
                self.monitor.step(word, epoch.data)
        self.statuses[status.value] += 1
        return status

    def update(self, progress: dict) -> None:
        if not self.waiting:
            return
        words, epochs = zip(*self.waiting, strict=True)
        self.fits.step(list(words), np.stack(epochs))
        self.waiting.clear()
        waves = progress.setdefault("waves", {})
        for word_class in {word.word_class for word in words}:
            waves[word_class] = self.fits.sketches(word_class, self._times)
        progress["watched"] = [vars(w) | {"fired": w.fired} for w in self.monitor.watched()]


def monitor_of(plan: Plan) -> Monitor:
    roi = RoiSettings(**plan.config["roi"])
    times = EpochSettings(**plan.config["epochs"]).times(plan.stream.sfreq)
    terms = [term for term in plan.terms if term.name in roi.targets or not roi.targets]
    regions = window_regions(plan.fitted, times, roi.spans())
    return Monitor(terms, regions, plan.config["monitor"]["alpha"])
