"""What the launcher knows of a running session, and the status that views are given."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

_SWITCHED_OFF_SECONDS = 10


@dataclass
class GraphState:
    paused: bool = False
    started: bool = False
    stopping: bool = False
    stopped_early: bool = False
    interrupts: int = 0
    """Presses of Ctrl-C. The first drains the graph, and the second cuts that short."""
    nodes: dict[str, str] = field(default_factory=dict)
    """Each node is `starting`, `running`, `done` or `failed`."""
    progress: dict[str, dict[str, Any]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """Node to reason, the first to fail first."""
    restarts: Counter[str] = field(default_factory=Counter)
    n_refused_by_launcher: int = 0

    def obey(self, command: str) -> None:
        """Commands name the state that is wanted, so one that comes twice does no more."""
        if command in ("stop", "finish") and not self.stopping:
            self.stopping, self.stopped_early = True, command == "stop"
        elif command in ("start", "pause"):
            self.paused = command == "pause"

    def note_progress(self, progress: dict[str, dict[str, Any]]) -> None:
        self.progress |= progress
        # The amplifier was switched off before the last word's EEG was all in.
        if self.of("words", "is_over") and self.of("intake", "silence") > _SWITCHED_OFF_SECONDS:
            self.obey("finish")

    def of(self, node: str, key: str, default: Any = 0) -> Any:
        return self.progress.get(node, {}).get(key, default)

    @property
    def n_refused(self) -> int:
        return self.n_refused_by_launcher + sum(self.of(node, "refused") for node in self.nodes)

    def alerts(self) -> list[str]:
        """What is wrong now."""
        failed = [f"The {node} node failed: {why}" for node, why in self.failures.items()]
        running = (node for node, state in self.nodes.items() if state == "running")
        return failed + [text for node in running if (text := self.of(node, "alert", ""))]

    def status(self) -> dict[str, Any]:
        """Plain values, fit for JSON."""
        phase = "stopping" if self.stopping else "paused" if self.paused else "running"
        if phase == "running" and self.of("calibration", "checking"):
            phase = "checking"
        return {
            "state": phase,
            "seconds": self.of("intake", "seconds"),
            "words": {
                "heard": self.of("words", "count"),
                "parsed": self.of("parser", "count"),
                "settled": self.of("regression", "count"),
                "statuses": self.of("regression", "statuses", {}),
            },
            "nodes": {
                node: {"state": state, "lag": self._lag(node), "restarts": self.restarts[node]}
                for node, state in self.nodes.items()
            },
            "alerts": self.alerts(),
            "notices": self.of("clock", "notices", []),
            "findings": self.of("calibration", "findings", []),
            "refused": self.n_refused,
            "regions": self.of("regression", "watched", []),
        }

    def _lag(self, node: str) -> float | None:
        """Seconds behind the node that feeds it; for intake, since its last EEG."""
        if node == "intake":
            return round(self.of(node, "silence"), 2)
        ahead, behind = {
            "clock": (("intake", "seconds"), "seconds"),
            "words": (("clock", "seconds"), "seconds"),
        }.get(node, (("words", "word_time"), "word_time"))
        lag = self.of(*ahead, math.nan) - self.of(node, behind, math.nan)
        return None if math.isnan(lag) else round(max(lag, 0.0), 2)
