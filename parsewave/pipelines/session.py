"""Runs a planned session, live or replayed, into a record."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from parsewave.errors import InputError, ParsewaveError
from parsewave.io.files import require_new
from parsewave.io.session import Session
from parsewave.nodes.bus import append_to_topic, read_topic
from parsewave.nodes.graph_state import GraphState
from parsewave.nodes.launcher import Launcher, on_interrupt
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import NodeSpec
from parsewave.pipelines.graph import nodes_of, processes_of
from parsewave.pipelines.record import write_record

Watch = Callable[[GraphState], None]


def run_session(plan: Plan, out: Path, watch: Watch = lambda state: None) -> Session:
    """Run the graph and write the record, also after Ctrl-C or a node's failure."""
    specs, journal = nodes_of(plan), require_new(out) / "journal"
    journal.mkdir(parents=True)
    try:
        with in_use(journal):
            append_to_topic(journal, "plan", plan)
            return run_graph(plan, specs, out, watch, plan.config["live"]["paused"])
    except BaseException:
        if not next(read_topic(journal, "arrivals"), None):  # so the folder can be used again
            for file in [*journal.glob("*.log"), journal / "lock"]:
                file.unlink(missing_ok=True)
            if not any(journal.iterdir()):
                journal.rmdir()
        raise


def run_graph(plan: Plan, specs: list[NodeSpec], out: Path, watch: Watch, paused: bool) -> Session:
    state = GraphState(paused=paused)
    Launcher(out / "journal", processes_of(specs, plan.config), state, plan.is_live).run(watch)
    if not state.started:
        if not state.failures:
            raise KeyboardInterrupt
        node, reason = next(iter(state.failures.items()))
        raise ParsewaveError(f"The {node} node could not start: {reason}")
    with on_interrupt(signal.SIG_IGN):
        return write_record(out, state)


@contextmanager
def in_use(journal: Path) -> Iterator[None]:
    """The system lets go of the lock when the program ends, however it ends."""
    try:
        with FileLock(journal / "lock", timeout=0):
            yield
    except Timeout:
        raise InputError(f"The session in {journal.parent} is still running.") from None
