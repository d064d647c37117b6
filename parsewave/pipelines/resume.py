"""Takes up a session that died or failed: goes on recording if that is safe, else finishes it."""

import json
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from parsewave.errors import InputError
from parsewave.io.journal import drop_if_last, set_aside_damage, topic_path
from parsewave.io.markers import Marker
from parsewave.io.session import Session
from parsewave.io.streams import streams_named
from parsewave.nodes.bus import append_to_topic, last_message, read_topic
from parsewave.nodes.messages import End, Notice, Plan, RawMarker, SourceEnded, Tick
from parsewave.nodes.sources.desk import Tally
from parsewave.nodes.wire import encode
from parsewave.pipelines.config import load_config
from parsewave.pipelines.graph import nodes_of
from parsewave.pipelines.planning import dashboard_url, session_settings
from parsewave.pipelines.session import Watch, run_graph

_RAW_TOPICS = ("plan", "eeg", "arrivals", "source")
_MAY_CHANGE = ("processes", "replay", "dashboard", "mqtt", "outlet", "remote", "nodes")
_SAME_SITTING_SECONDS = 15 * 60
_SAME_BOOT_SECONDS = 10


class Resumption(NamedTuple):
    plan: Plan
    goes_on: bool
    why: str
    paused: bool


def journal_of(out: Path) -> Path:
    if not next(read_topic(out / "journal", "plan"), None):
        raise InputError(f"{out} is not a session's folder: it has no journal.")
    return out / "journal"


def is_complete(out: Path) -> bool:
    files = [out / name for name in ("session.json", "words.csv", "eeg_raw.fif", "report.html")]
    try:
        return (
            all(map(Path.exists, files))
            and json.loads(files[0].read_bytes())["ended"] == "complete"
        )
    except ValueError:  # it died while writing
        return False


def prepare_resumption(out: Path, assignments: Iterable[str], finish: bool) -> Resumption:
    journal = journal_of(out)
    plan = _with_settings(last_message(journal, "plan"), assignments)
    if not topic_path(journal, "arrivals").exists():
        _add_arrivals(journal)
    is_same_boot = abs(time.time() - time.perf_counter() - plan.clock_origin) < _SAME_BOOT_SECONDS
    notices = []
    for topic in () if is_same_boot else ("eeg", "arrivals"):
        if size := set_aside_damage(topic_path(journal, topic)):
            notices.append(f"The last {size} bytes of {topic}.log are damaged, and are set aside.")
    tally, ending = Tally(), None
    for message in read_topic(journal, "arrivals"):
        tally.count(message)
        ending = message if isinstance(message, SourceEnded) else ending

    why = "--finish was given" if finish else _why_not(plan, tally, ending, is_same_boot)
    why = why or ("its journal is damaged" if notices else "")
    for topic in ("eeg", "arrivals"):
        while drop_if_last(topic_path(journal, topic), encode(End())):
            pass
    if ending:
        drop_if_last(topic_path(journal, "arrivals"), encode(ending))
    last = [Notice(text, time.perf_counter()) for text in notices]
    if why:
        chunks = read_topic(journal, "eeg") if not ending else ()
        unlisted = [c.without_data() for n, c in enumerate(chunks) if n >= tally.n_chunks]
        ending = ending or SourceEnded(tally.n_samples, tally.n_markers, complete=False)
        append_to_topic(journal, "arrivals", *unlisted, *last, ending)
    _set_aside_results(journal)
    has_dashboard = (
        plan.dashboard_url and not why and plan.config["dashboard"]["enabled"] is not False
    )
    url = dashboard_url(plan.config["dashboard"]["port"]) if has_dashboard else ""
    plan = replace(plan, is_resumed=True, dashboard_url=url)
    append_to_topic(journal, "plan", plan)
    return Resumption(plan, not why, why, tally.paused and not why)


def resume_session(resumption: Resumption, out: Path, watch: Watch) -> Session:
    plan, goes_on, _, paused = resumption
    specs = [spec for spec in nodes_of(plan) if goes_on or spec.role == "analysis"]
    return run_graph(plan, specs, out, watch, paused)


def _with_settings(plan: Plan, assignments: Iterable[str]) -> Plan:
    """A plan of an earlier release gains the defaults of the settings that it lacks."""
    before = session_settings(load_config(defaults=plan.config))
    after = session_settings(load_config(None, assignments, defaults=plan.config))
    if changed := [
        name for name in after if after[name] != before[name] and name not in _MAY_CHANGE
    ]:
        raise InputError(
            f"A resumed session keeps its {changed[0]} settings. Only {', '.join(_MAY_CHANGE)} may "
            "change; `analyze` can fit its record with others."
        )
    return replace(plan, config=after)


def _why_not(plan: Plan, tally: Tally, ending: SourceEnded | None, is_same_boot: bool) -> str:
    """Why no more EEG is taken in; nothing if it is."""
    if not plan.is_live:
        if ending and ending.complete:
            return "the whole recording is in its journal"
        return "" if Path(plan.recording).exists() else f"{plan.recording} is gone"
    if ending:
        return "its recording was ended"
    if not is_same_boot:
        return "the machine has restarted since, and its clock with it"
    now, duration = time.perf_counter(), plan.config["live"]["duration"]
    if now - (tally.last_arrival or 0.0) > _SAME_SITTING_SECONDS and tally.last_arrival:
        return "it stopped over 15 minutes ago, and someone else may be in the chair"
    if duration and now - (tally.first_arrival or now) > duration:
        return "its duration is over"
    from parsewave.nodes.lsl import visible_streams

    name = plan.config["streams"]["eeg"]
    is_there = streams_named(name, [stream for stream, _ in visible_streams()])
    return "" if is_there else f"the stream '{name}' is gone"


def _set_aside_results(journal: Path) -> None:
    """They are computed afresh from what arrived, since they may have ended early."""
    earlier = journal / time.strftime("before-resume-%Y%m%d-%H%M%S", time.gmtime())
    earlier.mkdir(exist_ok=True)
    for path in journal.glob("*.log"):
        if path.stem not in _RAW_TOPICS:
            path.replace(earlier / path.name)


def _add_arrivals(journal: Path) -> None:
    """Format 1 had no `arrivals` topic: intake wrote `events` itself, a tick for each chunk."""

    def arrivals() -> Iterable[object]:
        chunks = read_topic(journal, "eeg")
        for event in read_topic(journal, "events"):
            if isinstance(event, Tick) and (chunk := next(chunks, None)):
                yield chunk.without_data()
            elif isinstance(event, Marker):
                yield RawMarker("markers", event.name, event.time, 0.0, event.duration)
            elif isinstance(event, SourceEnded):
                yield event

    topic_path(journal, "draft").unlink(missing_ok=True)
    topic_path(journal, "eeg").touch()
    append_to_topic(journal, "draft", *arrivals())
    topic_path(journal, "draft").rename(topic_path(journal, "arrivals"))
