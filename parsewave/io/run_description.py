"""A run is one stretch of listening: a story, in segments that each have their own start."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import model_validator

from parsewave.io.markers import Cue
from parsewave.settings import Settings
from parsewave.speech.words import Word


class SegmentSettings(Settings):
    """What is left out is taken from the run."""

    name: str
    start: str | None = None
    delay: float | None = None
    audio: Path | None = None
    text: Path | None = None


class RunSettings(Settings):
    words: Path | None = None
    text: Path | None = None
    audio: Path | None = None
    start: str | None = None
    delay: float = 0.0
    audio_channel: str = ""
    segments: list[SegmentSettings] = []

    @model_validator(mode="after")
    def _segments_are_distinct(self) -> Self:
        if len({segment.name for segment in self.segments}) < len(self.segments):
            raise ValueError("two segments have the same name")
        return self

    @property
    def names_files(self) -> bool:
        return bool(self.words or self.audio or self.segments)

    def delay_of(self, segment: str) -> float:
        own = self.settings_of(segment).delay
        return self.delay if own is None else own

    def audio_of(self, segment: str) -> Path | None:
        return self.settings_of(segment).audio or self.audio

    def settings_of(self, segment: str) -> SegmentSettings:
        own = (settings for settings in self.segments if settings.name == segment)
        return next(own, SegmentSettings(name=segment))


@dataclass(frozen=True)
class Segment:
    name: str
    words: list[Word]
    cue: Cue | None
    """None if its marker is known to be missing."""
    audio: str | None = None
    """The file in which the words' onsets are to be found, if they have none yet."""
    played: str = ""
    """The file that a live session plays for it."""
