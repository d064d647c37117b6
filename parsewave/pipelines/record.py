"""Builds a session record's files from its journal."""

import errno
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

from parsewave.eeg.quality import Finding, timing_between_gaps
from parsewave.eeg.settings import EpochSettings
from parsewave.errors import ParsewaveError
from parsewave.io.markers import list_markers
from parsewave.io.session import RESULT_FILES, Course, Session, fit_name, write_results
from parsewave.nodes.bus import last_message, read_topic
from parsewave.nodes.graph_state import GraphState
from parsewave.nodes.messages import (
    FinalEvidence,
    FinalFit,
    Plan,
)
from parsewave.pipelines.recorded_eeg import Timing, write_eeg
from parsewave.pipelines.word_rows import word_rows
from parsewave.status import Status


def earlier_runs(journal: Path) -> list[Path]:
    """A folder for each resumption, with what had been computed before it."""
    return sorted(journal.glob("before-resume-*"))


def write_record(out: Path, state: GraphState) -> Session:
    journal = out / "journal"
    plan: Plan = last_message(journal, "plan")
    if settled := list(read_topic(journal, "calibration")):
        plan = settled[-1]
    timing = Timing(journal, plan)
    session = _read_session(journal, plan, timing, state)
    for name in RESULT_FILES:  # of the run before a resumption
        if (out / name).exists():
            (out / name).replace(earlier_runs(journal)[-1] / name)
    try:
        write_results(session, out)
        write_eeg(out, plan, timing, session)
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


def _read_session(journal: Path, plan: Plan, timing: Timing, state: GraphState) -> Session:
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
