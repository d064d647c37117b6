"""The times in a word table, in seconds, and the checks that they were understood."""

import math
from itertools import groupby, pairwise
from statistics import median

from parsewave.errors import InputError
from parsewave.io.tables import Table

_ONSET_KEYS = (
    "onset word_onset onset_time onsets start word_start start_time begin begin_time tmin xmin time"
).split()
_OFFSET_KEYS = "offset word_offset offset_time offsets end word_end end_time stop tmax xmax".split()
_PER_SECOND = dict.fromkeys(["", "s", "sec", "secs", "seconds", "in_seconds", "ss_msec"], 1)
_PER_SECOND |= dict.fromkeys(["ms", "msec", "msecs", "milliseconds", "in_ms"], 1000)
# The bounds on how long a table's typical word, or the step to the next, can be.
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.02, 30


class WordTimes:
    """Onsets and offsets by row; NaN where the table has none."""

    def __init__(self, table: Table, segments: list[str]) -> None:
        self.onset_column, self.onsets = _seconds(table, _ONSET_KEYS)
        self.offset_column, self.offsets = _seconds(table, _OFFSET_KEYS)
        _check_unit(table, self.onset_column, "apart", _steps(table, segments, self.onsets))
        if self.offset_column:
            lengths = [end - start for start, end in zip(self.onsets, self.offsets, strict=True)]
            _check_unit(table, self.offset_column, "long", lengths)
        elif _SHORTEST_SECONDS < _typical(lengths := _seconds(table, ["duration"])[1]) < 2:
            # In BIDS events, a duration may also be the marker's own, or 0.
            self.offsets = [a + b for a, b in zip(self.onsets, lengths, strict=True)]


def _seconds(table: Table, keys: list[str]) -> tuple[str | None, list[float]]:
    per_second = {key + unit: scale for key in keys for unit, scale in _PER_SECOND.items()}
    if not (name := table.find(per_second)):
        return None, [math.nan] * len(table.lines)
    scale = next(scale for key, scale in per_second.items() if table.find([key]))
    return name, [time / scale for time in table.numbers(name)]


def _steps(table: Table, segments: list[str], onsets: list[float]) -> list[float]:
    """From each onset to the next of its segment."""
    steps: list[float] = []
    finished: set[str] = set()
    for segment, group in groupby(range(len(segments)), segments.__getitem__):
        rows = list(group)
        if segment in finished:
            raise table.fault(rows[0], f"segment {segment} resumes after another one.")
        finished.add(segment)
        for before, row in pairwise(row for row in rows if not math.isnan(onsets[row])):
            steps.append(onsets[row] - onsets[before])
            if steps[-1] < 0:
                raise table.fault(
                    row,
                    f"onset {onsets[row]:g} is before the previous word's, {onsets[before]:g}. Put "
                    "the rows in spoken order, or add a segment column if the clock starts again.",
                )
    return steps


def _check_unit(table: Table, column: str | None, how: str, spans: list[float]) -> None:
    if (typical := _typical(spans)) < _SHORTEST_SECONDS or typical > _LONGEST_SECONDS:
        raise InputError(
            f"{table.source}: by column {column}, words are typically {typical:g} s {how}. Times "
            "must be in seconds from the start; for milliseconds, name the column "
            f"{'onset' if how == 'apart' else 'offset'}_ms."
        )


def _typical(spans: list[float]) -> float:
    return median([span for span in spans if not math.isnan(span)] or [math.nan])
