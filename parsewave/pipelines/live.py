"""Plans a live session: finds its streams, reads its words, and checks the machine."""

import math
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from parsewave.errors import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.markers import Cue, as_marker
from parsewave.io.recording import Recording
from parsewave.io.run import read_segments, share_one_clock, with_onsets
from parsewave.io.run_description import RunSettings, Segment
from parsewave.io.stamped_recording import StampedRecording
from parsewave.io.streams import Stream, declared_scale, eeg_info, require_signal
from parsewave.io.word_table import read_transcript
from parsewave.nodes.checks import check_disk, check_speed
from parsewave.nodes.lsl import find_streams
from parsewave.nodes.messages import Plan
from parsewave.pipelines.config import Config
from parsewave.pipelines.planning import plan_session

_SOURCES = (
    "--play FILE, --mic, --audio-stream NAME, --word-stream NAME, or --markers NAME --start MARKER "
    "with --words or --audio"
)


def plan_live(config: Config, out: Path) -> Plan:
    if not config.streams.eeg:
        raise InputError("Name the EEG stream with --eeg. `parsewave doctor` lists the streams.")
    segments, streams = _segments(config), _device(config)
    streams |= find_streams(wanted_streams(config), config.streams.wait_seconds)
    if "audio" in streams:
        require_signal(streams["audio"], "audio")
    duration = config.live.duration or _story_seconds(segments)
    findings = [check_disk(out, streams["eeg"], streams.get("audio"), duration)]
    if config.live.check and findings[0].level == "failed":
        raise InputError(f"The disk is too small: {findings[0].text}.")
    plan = plan_session(
        config,
        placeholder(streams["eeg"], config),
        segments,
        has_sound="audio" in streams,
        recording="",
        duration=duration,
        simulated=False,
        streams=streams,
        scale=np.nan_to_num(declared_scale(streams["eeg"], config.streams), nan=1e-6),
        clock_origin=time.time() - time.perf_counter(),
    )
    if config.live.check and config.parser.models and "parser" not in config.remote.nodes:
        findings.append(check_speed(config.parser, config.language))
    return replace(plan, findings=findings)


def wanted_streams(config: Config) -> dict[str, str]:
    names = config.streams.model_dump(include={"eeg", "markers", "words", "audio"})
    return {role: name for role, name in names.items() if name}


def placeholder(stream: Stream, config: Config) -> Recording:
    """The stream's channels as a recording, before any of its samples."""
    info = eeg_info(stream, config.streams.sfreq or stream.sfreq)
    blank = np.zeros((1, len(stream.labels)))
    return StampedRecording(info, blank, blank[0], np.zeros(1), stream.name)


def _device(config: Config) -> dict[str, Stream]:
    """The microphone, described as a stream."""
    if not (config.live.mic or config.live.play):
        return {}
    from parsewave.nodes.sources.sound import sound_device

    _, device = sound_device(config.live, "input" if config.live.mic else "output")
    sfreq = device["default_samplerate"]
    microphone = Stream(device["name"], "Audio", "", "", "", sfreq, "float32", [""], [""], [""])
    return {"audio": microphone} if config.live.mic else {}


def _segments(config: Config) -> list[Segment]:
    run, live, streams = config.run, config.live, config.streams
    streamed = [given for given in (live.mic, streams.audio, streams.words) if given]
    if len(streamed) + run.names_files != 1:
        raise InputError(f"Give one source of words: {_SOURCES}.")
    if streamed:
        return [Segment("", read_transcript(run.text), None)] if run.text else []
    # The sound is known, so its words are found now, and none has to wait for the aligner.
    segments = [with_onsets(s, config.language) for s in read_segments(run, config.language)]
    has_own_starts = any(own.start or own.audio for own in run.segments)
    if not has_own_starts and share_one_clock([segment.words for segment in segments]):
        words = [word for segment in segments for word in segment.words]
        segments = [Segment(segments[0].name if len(segments) == 1 else "", words, None)]
    if live.play:
        return [_played(segment, run) for segment in segments]
    segments = [replace(s, cue=_cue(s, run, bool(streams.markers))) for s in segments]
    if len({bool(segment.cue and segment.cue.marker) for segment in segments}) > 1:
        raise InputError("Start every segment at a marker, or every segment at a time.")
    return segments


def _played(segment: Segment, run: RunSettings) -> Segment:
    if not (path := run.audio_of(segment.name)):
        raise InputError(f"There is no audio to play for segment {segment.name or 1}.")
    if max(word.onset for word in segment.words if word.onset >= 0) > AudioFile(path).duration:
        raise InputError(f"Some words begin after the end of {path}.")
    return replace(segment, cue=Cue(run.delay_of(segment.name)), played=str(path.resolve()))


def _cue(segment: Segment, run: RunSettings, has_markers: bool) -> Cue:
    start = run.settings_of(segment.name).start or run.start or (segment.name * has_markers)
    if not start:
        raise InputError("Say what starts the sound: --markers NAME --start MARKER, or use --play.")
    # With a marker stream, a whole number is a marker's code.
    if re.fullmatch(r"(\d+\.?\d*|\.\d+)s?", start) and not (has_markers and start.isdigit()):
        return Cue(float(start.removesuffix("s")) + run.delay_of(segment.name))
    if not has_markers:
        raise InputError(f"Name the stream that sends the marker '{start}' with --markers.")
    return Cue(run.delay_of(segment.name), start.removeprefix(as_marker("")))


def _story_seconds(segments: list[Segment]) -> float:
    ends = [max((w.onset for w in s.words if w.onset >= 0), default=math.inf) for s in segments]
    return sum(ends) or math.inf
