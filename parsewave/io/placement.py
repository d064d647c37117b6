"""Where in a recording each segment of a run begins."""

import logging
import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from parsewave.errors import InputError
from parsewave.io.audio import AudioFile
from parsewave.io.markers import Marker, as_marker, find_cue, list_markers, markers_named
from parsewave.io.recording import CLOCK_START, Recording
from parsewave.io.run import share_one_clock
from parsewave.io.run_description import RunSettings, Segment
from parsewave.io.wired_audio import sound_start

_log = logging.getLogger(__name__)


class PlacedSegment(NamedTuple):
    segment: Segment
    start: float
    """On the session clock; NaN if its marker is missing."""
    span: tuple[float, float]
    """Seconds from its start to its first and last word; for audio, to its two ends."""


def place_segments(
    segments: list[Segment], run: RunSettings, recording: Recording
) -> list[PlacedSegment]:
    """The segments in the order in which they were heard, each with its cue."""
    markers, placed = recording.markers(), []
    starts = _starts(segments, run, markers)
    for segment, start in zip(segments, starts, strict=True):
        found = find_cue(start, run.delay_of(segment.name), markers, CLOCK_START)
        cue, time = found or (None, math.nan)
        if cue and run.audio_channel:
            if not (audio := run.audio_of(segment.name)):
                raise InputError("run.audio_channel needs the audio that was played.")
            late = sound_start(recording, run.audio_channel, audio, time) - time
            cue, time = replace(cue, seconds=cue.seconds + late), time + late
        placed.append(PlacedSegment(replace(segment, cue=cue), time, _span(segment)))
    missing = [start for start, p in zip(starts, placed, strict=True) if p.segment.cue is None]
    if missing:
        names = ", ".join(
            f"'{start.removeprefix(as_marker(''))}'" for start in dict.fromkeys(missing)
        )
        problem = f"{recording.source} has no marker {names}."
        if len(missing) == len(placed):
            raise InputError(f"{problem} Its markers: {list_markers(markers)}. Set --start.")
        _log.warning("%s The words that it starts are left out of the fit.", problem)

    heard = sorted((p for p in placed if p.segment.cue), key=lambda p: p.start + p.span[0])
    for before, after in pairwise(heard):
        # An audio file may end in silence that the next marker cuts short.
        slack = 1.0 if before.segment.audio else 0.0
        if after.start + after.span[0] < before.start + before.span[1] - slack:
            raise InputError(
                f"Segment {after.segment.name} starts at {after.start - CLOCK_START:.3f} s, "
                f"before segment {before.segment.name} has ended. Check their markers."
            )
    _check_coverage(heard, recording)
    in_order = iter(heard)
    return [next(in_order) if p.segment.cue else p for p in placed]


def _starts(segments: list[Segment], run: RunSettings, markers: list[Marker]) -> list[str]:
    names, start = [segment.name for segment in segments], run.start
    has_audio = any(segment.audio for segment in segments)
    if (
        len(names) == 1
        and not start
        and names[0]
        and (run.segments or markers_named(names[0], markers))
    ):
        defaults = [as_marker(names[0])]
    elif len(names) == 1 or (not has_audio and share_one_clock([s.words for s in segments])):
        defaults = [start or "0s"] * len(names)
    elif not start:
        defaults = [as_marker(name) for name in names]
    elif len(markers_named(start.removeprefix(as_marker("")), markers)) == len(names):
        defaults = [f"{start}#{number}" for number in range(1, len(names) + 1)]
    else:
        raise InputError(
            f"There are {len(names)} segments, each with its own clock, so --start must be a "
            f"marker that comes {len(names)} times. Leave it out to start each segment at the "
            "marker with its name."
        )
    return [run.settings_of(name).start or own for name, own in zip(names, defaults, strict=True)]


def _span(segment: Segment) -> tuple[float, float]:
    if segment.audio:
        return 0.0, AudioFile(Path(segment.audio)).duration
    onsets = [word.onset for word in segment.words if not math.isnan(word.onset)]
    return min(onsets, default=0.0), max(onsets, default=0.0)


def _check_coverage(heard: list[PlacedSegment], recording: Recording) -> None:
    first = heard[0].start + heard[0].span[0] - CLOCK_START
    last = heard[-1].start + heard[-1].span[1] - CLOCK_START
    if last < 0 or first > recording.duration:
        raise InputError(
            f"Every word falls outside the recording: they run from {first:.1f} to {last:.1f} s, "
            f"and {recording.source} lasts {recording.duration:.1f} s. "
            "Check --start and the onsets."
        )
