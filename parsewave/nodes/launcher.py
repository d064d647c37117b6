"""Starts the graph's processes, lets data flow once all are ready, and sees them all out."""

import json
import multiprocessing
import os
import secrets
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import zmq

from parsewave.nodes.bus import LOOPBACK, append_to_topic, new_socket
from parsewave.nodes.messages import End, decode, encode
from parsewave.nodes.node import NodeSpec
from parsewave.nodes.runner import run_process

_POLL_MS = 100
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass
class GraphState:
    started: bool = False
    interrupts: int = 0
    """Presses of Ctrl-C. The first drains the graph, and the second cuts that short."""
    progress: dict[str, dict[str, Any]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """Node to reason, the first to fail first."""


class Launcher:
    def __init__(self, journal: Path, processes: list[list[NodeSpec]]) -> None:
        self.state = GraphState()
        self._journal = journal
        self._groups = {secrets.token_hex(16): specs for specs in processes}
        self._running = {spec.name: spec for specs in processes for spec in specs}
        self._ready: dict[str, dict[str, str]] = {}
        self._stopping = False

    def run(self, watch: Callable[[GraphState], None]) -> GraphState:
        """Returns once no process of the graph is left."""
        with zmq.Context() as context, new_socket(context, zmq.ROUTER, queue=1000) as self._control:
            self._control.linger = 0
            address = f"{LOOPBACK}:{self._control.bind_to_random_port(LOOPBACK)}"
            processes = {identity: self._process(identity, address) for identity in self._groups}
            try:
                # Children inherit both: Ctrl-C is ignored, and no node hogs every core.
                with on_interrupt(signal.SIG_IGN), _one_thread_each():
                    for process in processes.values():
                        process.start()
                with on_interrupt(self._count_interrupt):
                    while self._running and not self._should_abort:
                        self._step(processes)
                        watch(self.state)
            finally:
                for process in processes.values():
                    if process.pid:
                        process.kill()
                        process.join()
        return self.state

    def _process(self, identity: str, control: str) -> Any:
        specs = self._groups[identity]
        job = {"journal": str(self._journal), "specs": specs, "control": control}
        return multiprocessing.get_context("spawn").Process(
            target=run_process,
            args=(json.dumps(job | {"identity": identity}),),
            name="+".join(spec.name for spec in specs),
        )

    @property
    def _should_abort(self) -> bool:
        troubled = bool(self.state.failures or self.state.interrupts)
        return self.state.interrupts > 1 or (troubled and not self.state.started)

    def _count_interrupt(self, *_: object) -> None:
        self.state.interrupts += 1

    def _step(self, processes: dict[str, Any]) -> None:
        state = self.state
        # Looked at first, so that whatever a process said before it left is heard before this.
        dead = [
            (spec.name, process.exitcode)
            for identity, process in processes.items()
            for spec in self._groups[identity]
            if not process.is_alive() and spec.name in self._running
        ]
        wait_ms = _POLL_MS
        while self._control.poll(wait_ms):
            sender, *frames = self._control.recv_multipart()
            if (identity := sender.decode("latin-1")) in self._groups:
                self._hear(identity, *decode(frames[0]))
            wait_ms = 10 if dead else 0
        for name, code in dead:
            how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
            self._fail(name, f"its process {how}.")

        if not state.started and len(self._ready) == len(self._groups) and not self._should_abort:
            state.started = True
            self._order("go", {t: a for topics in self._ready.values() for t, a in topics.items()})
        if state.started and (state.failures or state.interrupts) and not self._stopping:
            self._stopping = True
            self._order("stop", None)

    def _hear(self, identity: str, kind: str, content: Any) -> None:
        match kind:
            case "ready":
                self._ready[identity] = content
            case "progress":
                self.state.progress |= content
            case "done":
                del self._running[content]
            case "failed":
                self._fail(*content)

    def _fail(self, name: str, reason: str) -> None:
        """End the node's topics on its behalf, so that the nodes after it can finish."""
        if spec := self._running.pop(name, None):
            self.state.failures[name] = reason
            for topic in spec.outputs:
                append_to_topic(self._journal, topic, End())

    def _order(self, kind: str, content: object) -> None:
        for identity in self._groups:
            self._control.send_multipart([identity.encode(), encode([kind, content])])


@contextmanager
def on_interrupt(handler: Any) -> Iterator[None]:
    """Handle Ctrl-C and a request to terminate this way. Only the main thread can."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, handler) for number in numbers}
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
