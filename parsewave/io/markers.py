"""Markers, and which of them a segment's `start` means."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from parsewave.errors import InputError

JOINS = ("edge", "boundary", "new segment")
"""How the annotations begin that mark where recordings were joined."""
_FORCE_MARKER = "marker:"


@dataclass(frozen=True)
class Marker:
    name: str
    time: float
    """On the session clock."""
    duration: float = 0.0


@dataclass(frozen=True)
class Cue:
    """A segment starts `seconds` after the marker's n-th occurrence, or after the first sample."""

    seconds: float
    marker: str | None = None
    occurrence: int = 1


def harmless(marker: Marker) -> Marker:
    """Another program's marker must not become an annotation by which MNE rejects or cuts."""
    is_acted_on = marker.name.lower().startswith(("bad", *JOINS))
    return replace(marker, name=f"marker/{marker.name}") if is_acted_on else marker


def marker_code(name: str) -> str:
    """ "Stimulus/S  1", "Stimulus/1", "S1" and "1" are one code. A response is another."""
    name = name.strip().lower().removeprefix("stimulus/").removeprefix("comment/")
    return str(int(match[1])) if (match := re.fullmatch(r"s?\s*(\d{1,18})", name)) else name


def markers_named(name: str, markers: list[Marker]) -> list[Marker]:
    exact = [marker for marker in markers if marker.name == name]
    return exact or [marker for marker in markers if marker_code(marker.name) == marker_code(name)]


def list_markers(markers: list[Marker]) -> str:
    counts = Counter(marker.name for marker in markers)
    names = [f"'{name}'" + f" ({count} times)" * (count > 1) for name, count in counts.items()]
    return ", ".join(names[:20]) + ", …" * (len(names) > 20) or "none"


def as_marker(name: str) -> str:
    """A `start` that means the marker of this name, even if the name is a number."""
    return _FORCE_MARKER + name


def find_cue(
    start: str, delay: float, markers: list[Marker], first_time: float
) -> tuple[Cue, float] | None:
    """The cue that `start` describes and its time on the session clock; None if no marker fits.

    `start` is seconds (12.5, 12s) or a marker (T1, marker:12), its second occurrence being T1#2.
    """
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)s?", start):
        if any(
            marker.name == start and marker.time != first_time + float(start.rstrip("s"))
            for marker in markers
        ):
            raise InputError(
                f"The start '{start}' could be seconds or the recording's marker '{start}'. "
                f"Write {start}s for seconds, or {as_marker(start)} for the marker."
            )
        cue = Cue(float(start.removesuffix("s")) + delay)
        return cue, first_time + cue.seconds
    name, number = start.removeprefix(_FORCE_MARKER), 0
    if not markers_named(name, markers) and (match := re.fullmatch(r"(.+)#([1-9]\d*)", name)):
        name, number = match[1], int(match[2])
    found = markers_named(name, markers)
    if not number and len({marker.time for marker in found}) > 1:
        times = ", ".join(f"{marker.time - first_time:.3f}" for marker in found[:6])
        raise InputError(
            f"The marker '{name}' comes {len(found)} times, first at {times} s. "
            f"Choose one, as in '{name}#1', or give the start in seconds."
        )
    if len(found) < max(number, 1):
        return None
    marker = found[max(number - 1, 0)]
    earlier = sum(other.name == marker.name for other in found[: max(number - 1, 0)])
    return Cue(delay, marker.name, earlier + 1), marker.time + delay
