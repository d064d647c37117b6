"""Builds a session record's files from its journal."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import mne
import numpy as np

from parsewave.eeg.clock import GapPadder
from parsewave.eeg.settings import EpochSettings
from parsewave.io.markers import Marker
from parsewave.io.montage import info_of
from parsewave.io.recording import CLOCK_START, GAP
from parsewave.io.session import Session, fit_name, write_results
from parsewave.io.streamed_raw import write_raw
from parsewave.nodes.bus import read_topic
from parsewave.nodes.messages import FinalFit, Outcome, Plan
from parsewave.speech.words import describe_words, with_metrics
from parsewave.status import Status


def write_record(out: Path, failures: dict[str, str], interrupted: bool) -> Session:
    journal = out / "journal"
    plan: Plan = next(read_topic(journal, "plan"))
    session = _read_session(journal, plan, failures, interrupted)
    write_results(session, out)
    _write_eeg(out / "eeg_raw.fif", journal, plan, session)
    return session


def _read_session(
    journal: Path, plan: Plan, failures: dict[str, str], interrupted: bool
) -> Session:
    heard, results = list(read_topic(journal, "words")), list(read_topic(journal, "results"))
    script = [word for segment in plan.segments for word in segment.words]
    words = describe_words([h.word for h in heard] + script[len(heard) :], plan.config["language"])
    outcomes = [result for result in results if isinstance(result, Outcome)]
    outcomes += [Outcome(Status.SESSION_ENDED.value, None, None, None)] * (
        len(words) - len(outcomes)
    )
    return Session(
        config=plan.config,
        source=plan.recording,
        simulated=plan.simulated,
        layout=plan.fitted,
        regions=plan.regions,
        times=EpochSettings(**plan.config["epochs"]).times(plan.stream.sfreq),
        words=[
            with_metrics(word, metrics.values) if metrics else word
            for word, metrics in zip_longest(words, read_topic(journal, "metrics"))
        ],
        onsets=[h.time - CLOCK_START for h in heard] + [math.nan] * (len(words) - len(heard)),
        samples=[outcome.sample for outcome in outcomes],
        statuses=[outcome.status for outcome in outcomes],
        over_limit=Counter(
            plan.fitted.ch_names[o.worst_channel] for o in outcomes if o.worst_channel is not None
        ),
        terms=plan.terms,
        fits={fit_name(r.word_class, r.term): r.fit for r in results if isinstance(r, FinalFit)},
        cleanings=[plan.cleaning],
        model_hashes=plan.model_hashes,
        metric_columns=plan.metric_columns,
        latencies=[outcome.latency for outcome in outcomes if outcome.latency is not None],
        failures=failures,
        interrupted=interrupted,
    )


def _padded_eeg(journal: Path, sfreq: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    padder = GapPadder(sfreq)
    for chunk in read_topic(journal, "eeg"):
        yield padder.step(chunk.data, chunk.stamps)
    yield padder.finish()


def _write_eeg(path: Path, journal: Path, plan: Plan, session: Session) -> None:
    sfreq = plan.stream.sfreq
    stamps = np.concatenate([stamps for _, stamps in _padded_eeg(journal, sfreq)])
    if not len(stamps):
        return
    lost = np.isnan(stamps)
    gaps = np.flatnonzero(np.diff(lost, prepend=False, append=False)).reshape(-1, 2)
    notes = [(start / sfreq, (stop - start) / sfreq, GAP) for start, stop in gaps]
    markers = [event for event in read_topic(journal, "events") if isinstance(event, Marker)]
    places = np.interp([m.time for m in markers], stamps[~lost], np.flatnonzero(~lost) / sfreq)
    notes += [(place, m.duration, m.name) for place, m in zip(places, markers, strict=True)]
    # The prefix keeps MNE from acting on words such as "bad" and "edge".
    notes += [
        (sample / sfreq, 0.0, f"word/{word.text}")
        for word, sample in zip(session.words, session.samples, strict=True)
        if sample is not None
    ]
    info = info_of(plan.stream)
    info["description"] = "Simulated EEG" if plan.simulated else None
    chunks = (
        np.where(np.isnan(stamps)[:, np.newaxis], 0.0, data)
        for data, stamps in _padded_eeg(journal, sfreq)
    )
    annotations = (
        mne.Annotations(*zip(*notes, strict=True)) if notes else mne.Annotations([], [], [])
    )
    write_raw(path, info, chunks, len(stamps), annotations)
