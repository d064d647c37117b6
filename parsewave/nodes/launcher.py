"""Starts the graph's processes, restarts those that die, and sees them all out.

Its orders are always the whole state, so a restarted process needs no others.
"""

import json
import multiprocessing
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import zmq

from parsewave.io.journal import topic_path
from parsewave.nodes.bus import LOOPBACK, new_socket
from parsewave.nodes.graph_state import GraphState
from parsewave.nodes.node import NodeSpec
from parsewave.nodes.runner import run_process
from parsewave.nodes.wire import decode, encode

_POLL_MS = 100
_STATUS_SECONDS = 0.2
_MOST_DEATHS_WITHOUT_PROGRESS = 10
_SURVIVED_SECONDS = 60
_RESERVE_BYTES = 8 * 2**20
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass
class _Group:
    """The nodes that share a process."""

    specs: list[NodeSpec]
    process: Any = None
    identity: bytes = b""
    started_at: float = 0.0
    addresses: dict[str, str] | None = None
    """Of its topics, once it is ready."""
    orders: dict[str, Any] = field(default_factory=dict)
    deaths: int = 0
    bytes_at_death: int = 0


class Launcher:
    def __init__(
        self, journal: Path, processes: list[list[NodeSpec]], state: GraphState, is_live: bool
    ) -> None:
        self._journal, self._state, self._is_live = journal, state, is_live
        self._groups = [_Group(specs) for specs in processes]
        self._specs = {spec.name: spec for specs in processes for spec in specs}
        self._reserve = journal / "reserve"
        self._status_due = 0.0

    def run(self, watch: Callable[[GraphState], None]) -> None:
        """Returns once no process of the graph is left."""
        state = self._state
        with zmq.Context() as context, new_socket(context, zmq.ROUTER, queue=100) as self._control:
            self._control.linger = 0
            self._address = f"{LOOPBACK}:{self._control.bind_to_random_port(LOOPBACK)}"
            try:
                self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))
                with on_interrupt(self._count_interrupt):
                    for group in self._groups:
                        self._start(group)
                    while any(map(self._unfinished, self._groups)) and not self._should_abort:
                        self._step()
                        watch(state)
            finally:
                for group in self._groups:
                    if group.process:
                        group.process.kill()
                        group.process.join()
                self._reserve.unlink(missing_ok=True)
                (self._journal / "nodes.json").unlink(missing_ok=True)

    def _unfinished(self, group: _Group) -> list[NodeSpec]:
        return [s for s in group.specs if self._state.nodes.get(s.name) not in ("done", "failed")]

    def _start(self, group: _Group) -> None:
        specs, identity = self._unfinished(group), secrets.token_hex(16)
        job = {"journal": str(self._journal), "specs": specs, "control": self._address}
        process = multiprocessing.get_context("spawn").Process(
            target=run_process,
            args=(json.dumps(job | {"identity": identity, "is_restarted": self._state.started}),),
        )
        # The child inherits both: Ctrl-C is ignored, and no node hogs every core.
        with on_interrupt(signal.SIG_IGN, [signal.SIGINT]), _one_thread_each():
            process.start()
        group.process, group.identity, group.started_at = (
            process,
            identity.encode(),
            time.monotonic(),
        )
        group.addresses, group.orders = None, {}
        self._state.nodes |= {spec.name: "starting" for spec in specs}
        pids = {s.name: g.process.pid for g in self._groups if g.process for s in g.specs}
        with suppress(OSError):
            (draft := self._journal / "nodes.tmp").write_text(json.dumps(pids))
            draft.replace(self._journal / "nodes.json")

    @property
    def _should_abort(self) -> bool:
        troubled = bool(self._state.failures or self._state.interrupts)
        return self._state.interrupts > 1 or (troubled and not self._state.started)

    def _count_interrupt(self, *_: object) -> None:
        self._state.interrupts += 1
        self._state.obey("stop")

    def _step(self) -> None:
        # Looked at first, so that whatever a process said before it left is heard before this.
        dead = [group for group in self._groups if not group.process.is_alive()]
        wait_ms, deadline = _POLL_MS, time.monotonic() + 1
        while self._control.poll(wait_ms) and time.monotonic() < deadline:
            sender, *frames = self._control.recv_multipart()
            if group := next((g for g in self._groups if g.identity == sender), None):
                self._hear(group, *decode(frames[0]))
            else:  # only our own processes know an identity, so nothing else is even decoded
                self._state.n_refused_by_launcher += 1
            wait_ms = 10 if any(map(self._unfinished, dead)) else 0
        for group in filter(self._unfinished, dead):
            self._revive(group)
        is_ready = all(group.addresses is not None for group in self._groups)
        self._state.started |= is_ready and not self._should_abort
        if self._state.started:
            self._give_orders()

    def _hear(self, group: _Group, kind: str, content: Any) -> None:
        match kind:
            case "ready":
                group.addresses = content
                self._state.nodes |= {spec.name: "running" for spec in self._unfinished(group)}
            case "progress":
                self._state.note_progress(content)
            case "command":
                self._state.obey(content)
            case "done":
                self._state.nodes[content] = "done"
            case "failed":
                self._fail(*content)

    def _revive(self, group: _Group) -> None:
        """A node that dies at the same place each time is given up."""
        paths = [topic_path(self._journal, t) for spec in group.specs for t in spec.outputs]
        size = sum(path.stat().st_size for path in paths if path.exists())
        survived = not paths and time.monotonic() - group.started_at > _SURVIVED_SECONDS
        group.deaths = 1 if size > group.bytes_at_death or survived else group.deaths + 1
        group.bytes_at_death, code = size, group.process.exitcode
        names = [spec.name for spec in self._unfinished(group)]
        if group.deaths < _MOST_DEATHS_WITHOUT_PROGRESS:
            self._state.restarts.update(names)
            self._start(group)
            return
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        for name in names:
            self._fail(name, f"its process died {group.deaths} times in a row, and last {how}.")

    def _fail(self, name: str, reason: str, is_fatal: bool = False) -> None:
        """A participant's EEG goes on being recorded for as long as it can be."""
        self._state.nodes[name], self._state.failures[name] = "failed", reason
        role = self._specs[name].role
        if is_fatal or role == "source" or (role == "analysis" and not self._is_live):
            self._reserve.unlink(missing_ok=True)  # so that on a full disk the rest can finish
            self._state.obey("stop")

    def _give_orders(self) -> None:
        state = self._state
        addresses = {
            topic: (group.addresses or {}).get(topic, "")
            for group in self._groups
            for spec in self._unfinished(group)
            for topic in spec.outputs
        }
        orders = {"addresses": addresses, "stopping": state.stopping, "paused": state.paused}
        if status_is_due := time.monotonic() > self._status_due:
            self._status_due = time.monotonic() + _STATUS_SECONDS
        for group in self._groups:
            is_view = any(spec.role == "view" for spec in group.specs)
            if group.addresses is not None and (
                orders != group.orders or (is_view and status_is_due)
            ):
                waves = {"waves": state.of("regression", "waves", {})}
                status = state.status() | waves if is_view else {}
                self._control.send_multipart([group.identity, encode(orders | {"status": status})])
                group.orders = orders


@contextmanager
def on_interrupt(handler: Any, numbers: Any = (signal.SIGINT, signal.SIGTERM)) -> Iterator[None]:
    """Handle Ctrl-C and a request to terminate this way. Only the main thread can."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def _one_thread_each() -> Iterator[None]:
    unset = [name for name in _THREAD_VARIABLES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
