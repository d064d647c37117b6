"""What travels on the bus and rests in the journal.

A `stamp` is on its sender's clock and a `time` on the session clock. `arrived` and `sent` are
`time.perf_counter()` on the recording machine, which in a live session is the session clock.
Stored journals must go on opening, so a message only ever gains fields, with defaults.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parsewave.eeg.channels import Layout
from parsewave.eeg.preparation import Cleaning, Preparation
from parsewave.eeg.quality import Finding
from parsewave.io.run_description import Segment
from parsewave.io.streams import Stream
from parsewave.speech.words import Word
from parsewave.stats.monitor import Watched
from parsewave.stats.terms import Fit, Term


@dataclass(frozen=True)
class Plan:
    """Everything that is settled before a session starts."""

    config: dict[str, Any]
    recording: str
    """The file that is replayed; empty in a live session."""
    duration: float
    """As far as it can be foreseen, in seconds; else infinite."""
    stream_name: str
    stream: Layout
    fitted: Layout
    preparation: Preparation
    cleaning: Cleaning
    regions: dict[str, np.ndarray]
    segments: list[Segment]
    """With words from a stream, one segment without a cue holds the script, if there is one."""
    terms: list[Term]
    model_hashes: dict[str, str]
    metric_columns: list[list[str]]
    simulated: bool
    streams: dict[str, Stream] = field(default_factory=dict)
    """A live session's, by role: `eeg`, `markers`, `words`, `audio`."""
    scale: np.ndarray | None = None
    """(channels,) volts per step of the EEG stream; None if it is in volts."""
    findings: list[Finding] = field(default_factory=list)
    is_settled: bool = True
    """False while the cleaning is still to be fitted on the session's opening."""
    is_resumed: bool = False
    dashboard_url: str = ""
    clock_origin: float = math.nan
    """The Unix time at which the session clock was zero. It changes when the machine restarts."""

    @property
    def is_live(self) -> bool:
        return not self.recording

    @property
    def script(self) -> list[Word]:
        return [word for segment in self.segments for word in segment.words]

    @property
    def hears_pitch(self) -> bool:
        return any(name.endswith("_role_entropy") for own in self.metric_columns for name in own)

    def in_volts(self, data: np.ndarray) -> np.ndarray:
        return data if self.scale is None else data * self.scale


# From intake, on `eeg` and `arrivals`.


@dataclass(frozen=True)
class EegChunk:
    data: np.ndarray
    """(samples, channels) as the stream sent them."""
    stamps: np.ndarray
    arrived: float

    def without_data(self) -> "EegStamps":
        return EegStamps(self.stamps, self.arrived, self.data.itemsize > 4)


@dataclass(frozen=True)
class EegStamps:
    """One for each chunk, to show where it came among the other arrivals."""

    stamps: np.ndarray
    arrived: float
    is_wide: bool
    """Its samples need double precision."""


@dataclass(frozen=True)
class ClockOffset:
    """What LSL would add to a stream's stamps to get the session clock."""

    seconds: float
    arrived: float
    role: str = "eeg"


@dataclass(frozen=True)
class RawMarker:
    role: str
    """`markers` or `words`."""
    name: str
    stamp: float
    arrived: float
    duration: float = 0.0


# From intake on `arrivals`, and passed on by the clock on `events`.


@dataclass(frozen=True)
class AudioChunk:
    data: np.ndarray
    """(samples,) mono float32."""
    marked: np.ndarray
    """(marks,) the samples of this chunk whose stamps are kept."""
    stamps: np.ndarray
    """(marks,). On `events` they are times."""
    arrived: float


@dataclass(frozen=True)
class Played:
    """The sound card reaches this many seconds into a segment's audio at this time."""

    segment: int
    position: float
    time: float
    is_end: bool


@dataclass(frozen=True)
class Pause:
    """It begins, or ends."""

    begins: bool
    time: float


@dataclass(frozen=True)
class Notice:
    """Trouble that the experimenter is shown, and that the record keeps."""

    text: str
    arrived: float


@dataclass(frozen=True)
class SourceEnded:
    n_samples: int
    n_markers: int
    complete: bool
    """Whether a recording was replayed to its end."""


# From the clock, on `events`, besides `Marker`.


@dataclass(frozen=True)
class Tick:
    """Of the EEG chunk with the same number among the ticks."""

    n_samples: int
    first_time: float
    last_time: float
    times: np.ndarray = field(default_factory=lambda: np.zeros(0))
    resets: list[float] = field(default_factory=list)
    """The times at which the amplifier's clock jumped."""


@dataclass(frozen=True)
class WordMarker:
    text: str
    time: float
    arrived: float


# From the later nodes.


@dataclass(frozen=True)
class HeardWord:
    word: Word
    time: float
    """NaN if the word has no onset or its segment no marker."""
    has_marker: bool
    place: int | None = None
    """Its index in the plan's script, if it is of the script."""
    hearing: int = 0
    """Counts the starts of segments."""
    replaces: bool = False
    """Its hearing is a fresh start of the one before, whose words no longer count."""
    paused: bool = False
    arrived: float = math.nan
    """Of its marker, if it came as one."""
    pitch: np.ndarray | None = None
    """(frames, 2) since the word before, if there is audio and a model that hears pitch."""


@dataclass(frozen=True)
class Metrics:
    """Of the word with the same sequence number."""

    values: dict[str, float]
    sent: float
    search_seconds: float = math.nan


@dataclass(frozen=True)
class Parses:
    """The sentence up to the word with the same sequence number, in brackets, by model."""

    by_model: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """Of the word with the same sequence number."""

    status: str
    sample: int | None
    worst_channel: int | None
    latency: float | None
    """From the arrival of the last sample that it needed to updated coefficients, in seconds.
    None if it was not used, or was part of a backlog."""


@dataclass(frozen=True)
class FinalFit:
    word_class: str
    term: str
    fit: Fit


@dataclass(frozen=True)
class FinalEvidence:
    watched: list[Watched]


@dataclass(frozen=True)
class End:
    """The last message of every topic."""
