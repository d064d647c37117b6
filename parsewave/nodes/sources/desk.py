"""What a source's thread shares with the intake node."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from parsewave.nodes.messages import EegStamps, Notice, Pause, Played, RawMarker, SourceEnded


@dataclass
class Tally:
    """What the journal holds. A restarted intake counts it up again, and goes on from there."""

    n_chunks: int = 0
    n_samples: int = 0
    n_markers: int = 0
    first_arrival: float | None = None
    last_arrival: float | None = None
    played: Played | None = None
    paused: bool = False
    ended: bool = False

    def count(self, message: object) -> None:
        match message:
            case EegStamps():
                self.n_chunks += 1
                self.n_samples += len(message.stamps)
                self.first_arrival = self.first_arrival or message.arrived
                self.last_arrival = message.arrived
            case RawMarker():
                self.n_markers += 1
            case Played():
                self.played = message
            case Pause():
                self.paused = message.begins
            case SourceEnded():
                self.ended = True


@dataclass
class Desk:
    deliver: Callable[[object], object]
    """Hands a message to the journal, from any thread."""
    tally: Tally = field(default_factory=Tally)
    counted: threading.Event = field(default_factory=threading.Event)
    """The tally has what came before a restart."""
    checked: threading.Event = field(default_factory=threading.Event)
    """The EEG has passed its check, so the story may begin."""
    stopping: threading.Event = field(default_factory=threading.Event)
    closed: threading.Event = field(default_factory=threading.Event)
    """No more samples are wanted."""
    paused: bool = False
    lost: dict[str, str] = field(default_factory=dict)
    """What is wrong with each stream that is not delivering."""

    def notice(self, text: str) -> None:
        self.deliver(Notice(text, time.perf_counter()))


class Source(Protocol):
    def run(self, desk: Desk) -> None:
        """Deliver until the desk is closed."""
