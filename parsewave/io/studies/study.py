"""A study: who heard which story, in which recording."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from parsewave.eeg.preparation import Cleaning, LabIca
from parsewave.io.run_description import RunSettings
from parsewave.io.stream_settings import StreamSettings
from parsewave.settings import OneOrMore, Settings
from parsewave.speech.words import Word


class StudySettings(Settings):
    include: OneOrMore[str] = []
    exclude: OneOrMore[str] = []
    task: str = ""
    alice_as_published: bool = False
    save_epochs: bool = False

    def admits(self, participant: str) -> bool:
        named = lambda names: participant_key(participant) in map(participant_key, names)  # noqa: E731
        return not named(self.exclude) and (not self.include or named(self.include))


def participant_key(name: str) -> str:
    """ "S02", "sub-002" and "2" are one participant."""
    return re.sub(r"^(sub-|s(?=\d))?0*", "", name.lower())


@dataclass(frozen=True)
class Story:
    words: list[Word]
    run: RunSettings = field(default_factory=RunSettings)
    """How its segments are found in a recording."""


@dataclass(frozen=True)
class Run:
    recording: Path
    story: str
    condition: str = ""
    start: str | None = None
    onsets: list[float] | None = None
    """Each of the story's words, in seconds from the first sample, if markers are not needed."""
    rejected: frozenset[int] = frozenset()
    """Words of the story that the lab rejected."""
    bads: list[str] = field(default_factory=list)
    ica: LabIca | None = None
    cleaning: Cleaning | None = None
    """What a live session applied."""
    streams: StreamSettings = field(default_factory=StreamSettings)


@dataclass
class Participant:
    name: str
    group: str = ""
    runs: list[Run] = field(default_factory=list)
    problem: str = ""
    """Why the participant's files cannot be used."""


@dataclass
class Study:
    participants: list[Participant] = field(default_factory=list)
    stories: dict[str, Story] = field(default_factory=dict)
    metric_columns: list[list[str]] = field(default_factory=list)
    """Metrics that came with the study, by model."""
    simulated: bool = False

    def participant(self, name: str) -> Participant:
        """The one of this name, who is added if new."""
        if not (found := [known for known in self.participants if known.name == name]):
            self.participants.append(Participant(name))
        return found[0] if found else self.participants[-1]
