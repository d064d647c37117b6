"""The replay graph: a recording streamed over LSL through the live nodes, into a record."""

import signal
from collections.abc import Callable
from pathlib import Path

from parsewave.errors import ParsewaveError
from parsewave.io.files import require_new
from parsewave.io.session import Session
from parsewave.nodes.bus import append_to_topic
from parsewave.nodes.launcher import GraphState, Launcher, on_interrupt
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import NodeSpec
from parsewave.pipelines.record import write_record

GRAPH = [
    NodeSpec("replay", "parsewave.nodes.replay:Replay", ["events"], ["source"]),
    NodeSpec("intake", "parsewave.nodes.intake:Intake", ["source"], ["eeg", "events"]),
    NodeSpec("words", "parsewave.nodes.words:Words", ["events"], ["words"]),
    NodeSpec("parser", "parsewave.nodes.parser:Parser", ["words"], ["metrics"]),
    NodeSpec(
        "regression",
        "parsewave.nodes.regression:Regression",
        ["words", "metrics", "eeg"],
        ["results"],
    ),
]


def run_session(
    plan: Plan, out: Path, watch: Callable[[GraphState], None] = lambda state: None
) -> Session:
    """Run the graph and write the record, also after Ctrl-C or a node's failure."""
    journal = require_new(out) / "journal"
    journal.mkdir(parents=True)
    append_to_topic(journal, "plan", plan)
    state = Launcher(journal, _processes(plan.config["processes"])).run(watch)
    if not state.started:
        for log in journal.glob("*.log"):  # nothing had arrived, so the folder can be used again
            log.unlink()
        if not any(journal.iterdir()):
            journal.rmdir()
        if not state.failures:
            raise KeyboardInterrupt
        node, reason = next(iter(state.failures.items()))
        raise ParsewaveError(f"The {node} node could not start: {reason}")
    with on_interrupt(signal.SIG_IGN):
        return write_record(out, state.failures, interrupted=bool(state.interrupts))


def _processes(shared: list[list[str]]) -> list[list[NodeSpec]]:
    """Nodes keep the graph's order, since intake can only connect once the source is built."""
    named = {name for group in shared for name in group}
    groups = [*shared, *([spec.name] for spec in GRAPH if spec.name not in named)]
    return [[spec for spec in GRAPH if spec.name in group] for group in groups if group]
