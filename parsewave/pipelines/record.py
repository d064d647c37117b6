"""Builds a session record's files from its journal."""

import errno
import math
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import mne
import numpy as np

from parsewave.eeg.clock import padded_stamps
from parsewave.eeg.quality import Finding, timing_between_gaps
from parsewave.eeg.settings import EpochSettings
from parsewave.errors import ParsewaveError
from parsewave.io.markers import Marker, harmless, list_markers
from parsewave.io.montage import info_of
from parsewave.io.recording import GAP, RESET
from parsewave.io.session import RESULT_FILES, Course, Session, fit_name, write_results
from parsewave.io.streamed_raw import write_raw
from parsewave.nodes.bus import last_message, read_topic
from parsewave.nodes.clock import SessionClock
from parsewave.nodes.graph_state import GraphState
from parsewave.nodes.messages import (
    EegStamps,
    FinalEvidence,
    FinalFit,
    Notice,
    Plan,
    Tick,
    WordMarker,
)
from parsewave.pipelines.word_rows import word_rows
from parsewave.speech.marked_words import is_word
from parsewave.status import Status


class _Timing:
    """The clock is run again here, so the record has all the EEG even if its node was cut off."""

    def __init__(self, journal: Path, plan: Plan) -> None:
        self.markers: list[Marker] = []
        self.notices: list[Notice] = []
        self.chunk_times: list[np.ndarray] = []
        self.is_wide = False
        for event in self._events(journal, plan):
            if isinstance(event, Tick):
                self.chunk_times.append(event.times)
                self.markers += [Marker(RESET, time) for time in event.resets]
            elif isinstance(event, Marker):
                self.markers.append(harmless(event) if plan.is_live else event)
            elif (
                isinstance(event, WordMarker)
                and math.isfinite(event.time)
                and not is_word(event.text)
            ):
                self.markers.append(harmless(Marker(event.text, event.time)))
            elif isinstance(event, Notice):
                self.notices.append(event)
        times = np.concatenate([[], *self.chunk_times])
        self.times = padded_stamps(times, plan.stream.sfreq)
        """(samples of the record,) NaN in gaps."""
        self.first = float(times[0]) if len(times) else math.nan
        lost = np.diff(np.isnan(self.times), prepend=False, append=False)
        self.gaps = np.flatnonzero(lost).reshape(-1, 2)

    def _events(self, journal: Path, plan: Plan) -> Iterator[Any]:
        clock = SessionClock(plan)
        for arrival in read_topic(journal, "arrivals"):
            self.is_wide |= isinstance(arrival, EegStamps) and arrival.is_wide
            yield from clock.step(arrival)
        yield from clock.finish()


def earlier_runs(journal: Path) -> list[Path]:
    """A folder for each resumption, with what had been computed before it."""
    return sorted(journal.glob("before-resume-*"))


def write_record(out: Path, state: GraphState) -> Session:
    journal = out / "journal"
    plan: Plan = last_message(journal, "plan")
    if settled := list(read_topic(journal, "calibration")):
        plan = settled[-1]
    timing = _Timing(journal, plan)
    session = _read_session(journal, plan, timing, state)
    for name in RESULT_FILES:  # of the run before a resumption
        if (out / name).exists():
            (out / name).replace(earlier_runs(journal)[-1] / name)
    try:
        write_results(session, out)
        _write_eeg(out, plan, timing, session)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        why = (
            f"{error.strerror}. All that was recorded is in {journal}. Make room, or move the "
            f"folder, and `parsewave resume {out}` will write the rest of the record."
        )
        session = replace(session, failures=session.failures | {"record": why})
        try:
            write_results(session, out)
        except OSError:
            raise ParsewaveError(why) from None
    return session


def _read_session(journal: Path, plan: Plan, timing: _Timing, state: GraphState) -> Session:
    rows, results = word_rows(journal, plan), list(read_topic(journal, "results"))
    statuses, sfreq = [row.outcome.status for row in rows], plan.stream.sfreq
    began = next((m.arrived for m in read_topic(journal, "eeg")), math.nan)
    notices = [(notice.arrived - began, notice.text) for notice in timing.notices]
    cues = [segment.cue for segment in plan.segments for _ in segment.words]
    unmarked = [cues[row.place or 0] for row in rows if row.outcome.status == Status.NO_MARKER]
    if awaited := dict.fromkeys(f"'{cue.marker}'" for cue in unmarked if cue):
        text = (
            f"The marker {', '.join(awaited)} never came. Markers: {list_markers(timing.markers)}."
        )
        notices.append((len(timing.times) / sfreq, text))
    rate, jitter = timing_between_gaps(timing.times, sfreq)
    words_and_metrics = zip(
        read_topic(journal, "words"), read_topic(journal, "metrics"), strict=False
    )
    added = [m.sent - heard.arrived - m.search_seconds for heard, m in words_and_metrics]
    course = Course(
        measured_sfreq=rate,
        jitter=jitter,
        gaps=(timing.gaps / sfreq).tolist(),
        findings=[Finding(**f) for f in state.of("calibration", "findings", [])] or plan.findings,
        notices=notices,
        restarts=dict(state.restarts),
        n_refused=state.n_refused,
        watched=next((r.watched for r in results if isinstance(r, FinalEvidence)), []),
        eeg_latencies=[row.outcome.latency for row in rows if row.outcome.latency is not None],
        word_latencies=[seconds for seconds in added if math.isfinite(seconds)],
    )
    worst = (row.outcome.worst_channel for row in rows)
    is_unfinished = not plan.is_live or Status.SESSION_ENDED in statuses
    return Session(
        config=plan.config,
        source=plan.recording or f"the LSL stream {plan.streams['eeg']}",
        simulated=plan.simulated,
        layout=plan.fitted,
        regions=plan.regions,
        times=EpochSettings(**plan.config["epochs"]).times(sfreq),
        words=[row.word for row in rows],
        onsets=[row.time - timing.first for row in rows],
        samples=[row.outcome.sample for row in rows],
        statuses=statuses,
        over_limit=Counter(plan.fitted.ch_names[index] for index in worst if index is not None),
        terms=plan.terms,
        fits={fit_name(r.word_class, r.term): r.fit for r in results if isinstance(r, FinalFit)},
        cleanings=[plan.cleaning],
        model_hashes=plan.model_hashes,
        metric_columns=plan.metric_columns,
        course=course,
        failures=state.failures,
        interrupted=state.interrupts > 1 or (state.stopped_early and is_unfinished),
    )


def _padded_eeg(journal: Path, plan: Plan, timing: _Timing) -> Iterator[np.ndarray]:
    """(samples, channels) volts, with zeros in the gaps."""
    rows, n_given, n_read = np.flatnonzero(~np.isnan(timing.times)), 0, 0
    for chunk, times in zip_longest(read_topic(journal, "eeg"), timing.chunk_times):
        # After a power cut, the stamps may have outlived their samples.
        volts = (
            plan.in_volts(chunk.data)
            if chunk
            else np.full((len(times), len(plan.stream.ch_names)), np.nan)
        )
        own = rows[n_read : n_read + len(volts)] - n_given
        if own[-1] >= len(volts):
            volts, given = np.zeros((own[-1] + 1, volts.shape[1])), volts
            volts[own] = given
        n_given, n_read = n_given + len(volts), n_read + len(own)
        yield volts


def _write_eeg(out: Path, plan: Plan, timing: _Timing, session: Session) -> None:
    sfreq, is_kept, journal = plan.stream.sfreq, ~np.isnan(timing.times), out / "journal"
    if not is_kept.any():
        return
    notes = [(start / sfreq, (stop - start) / sfreq, GAP) for start, stop in timing.gaps]
    rising, seconds = np.maximum.accumulate(timing.times[is_kept]), np.flatnonzero(is_kept) / sfreq
    places = np.interp([marker.time for marker in timing.markers], rising, seconds)
    notes += [
        (place, marker.duration, marker.name)
        for place, marker in zip(places, timing.markers, strict=True)
    ]
    # The prefix keeps MNE from acting on words such as "bad" and "edge".
    notes += [
        (sample / sfreq, 0.0, f"word/{word.text}")
        for word, sample in zip(session.words, session.samples, strict=True)
        if sample is not None
    ]
    annotations = mne.Annotations(*(zip(*notes, strict=True) if notes else ([], [], [])))
    info = info_of(plan.stream)
    info["description"] = "Simulated EEG" if plan.simulated else None
    # A file that is cut short must never pass for the whole recording.
    draft = journal / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        draft.mkdir()
        chunks, precision = (
            _padded_eeg(journal, plan, timing),
            "double" if timing.is_wide else "single",
        )
        write_raw(draft / "eeg_raw.fif", info, chunks, len(is_kept), annotations, precision)
        for part in sorted(draft.iterdir()):
            part.replace(out / part.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
