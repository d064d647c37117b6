"""One process of the graph: builds its nodes, reports ready, runs them and says how they ended."""

import asyncio
import gc
import json
import multiprocessing
import os
import pkgutil
import signal
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio

from parsewave.errors import ParsewaveError
from parsewave.nodes.bus import Publisher, Subscription, last_message, new_socket
from parsewave.nodes.node import Node, NodeSpec, Port, SessionCannotGoOn, StartOver
from parsewave.nodes.wire import decode, encode

_PROGRESS_SECONDS = 0.2
_CAN_WAIT = {"regression", "calibration", "dashboard", "mqtt"}


def run_process(job_json: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the launcher decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # ZeroMQ needs the selector loop, which is not the default on Windows.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(_Process(**json.loads(job_json)).run())
        # Everything is on disk; a blocked LSL thread must not keep the process alive.
        os._exit(0)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Process:
    def __init__(
        self, journal: str, specs: list[list[Any]], control: str, identity: str, is_restarted: bool
    ) -> None:
        self._journal, self._specs = Path(journal), [NodeSpec(*spec) for spec in specs]
        self._is_restarted, self._context = is_restarted, zmq.Context()
        self._control_context = zmq.asyncio.Context()
        self._control = new_socket(self._control_context, zmq.DEALER, queue=1000)
        self._control.identity = identity.encode()
        self._control.connect(control)
        self._ports: dict[str, Port] = {}
        self._subscriptions: list[tuple[str, Subscription]] = []

    async def run(self) -> None:
        plan = last_message(self._journal, "plan")
        nodes: dict[str, Node] = {}
        outputs: dict[str, Publisher] = {}
        try:
            for spec in self._specs:
                nodes[spec.name] = pkgutil.resolve_name(spec.factory)(plan)
                for topic in spec.outputs:
                    appends = spec.role == "source"
                    outputs[topic] = Publisher(self._context, self._journal, topic, appends)
        except Exception as error:
            await self._report_failure(spec, error)
        else:
            gc.freeze()  # else a collection walks all that was loaded, and a word waits for it
            if plan.is_live and set(nodes) <= _CAN_WAIT and hasattr(os, "nice"):
                os.nice(10)
            await self._serve(nodes, outputs)
        self._control.close()
        self._control_context.term()

    async def _serve(self, nodes: dict[str, Node], outputs: dict[str, Publisher]) -> None:
        await self._tell("ready", {topic: output.address for topic, output in outputs.items()})
        orders = decode(await self._control.recv())
        for spec in self._specs:
            inputs = {t: Subscription(self._context, self._journal, t) for t in spec.inputs}
            self._subscriptions += inputs.items()
            own = {topic: outputs[topic] for topic in spec.outputs}
            self._ports[spec.name] = Port(
                spec.name, {**inputs}, {**own}, self._journal, self._is_restarted
            )
        self._obey(orders)
        attending = [asyncio.create_task(work) for work in (self._listen(), self._report())]
        await asyncio.gather(
            *(self._run_node(spec, nodes[spec.name], outputs) for spec in self._specs)
        )
        for task in attending:
            task.cancel()

    async def _run_node(self, spec: NodeSpec, node: Node, outputs: dict[str, Publisher]) -> None:
        try:
            await node.run(self._ports[spec.name])
            for topic in spec.outputs:
                outputs[topic].close()
        except StartOver:
            os._exit(3)
        except Exception as error:
            await self._tell_progress()
            await self._report_failure(spec, error)
        else:
            await self._tell_progress()
            await self._tell("done", spec.name)

    async def _listen(self) -> None:
        while True:
            self._obey(decode(await self._control.recv()))

    def _obey(self, orders: dict[str, Any]) -> None:
        for topic, subscription in self._subscriptions:
            subscription.follow(orders["addresses"].get(topic))
        for port in self._ports.values():
            port.stopping, port.paused = orders["stopping"], orders["paused"]
            port.status = orders["status"]

    async def _report(self) -> None:
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            await self._tell_progress()

    async def _tell_progress(self) -> None:
        for port in self._ports.values():
            while port.commands:
                await self._tell("command", port.commands.pop(0))
            for subscription in port.inputs.values():
                if isinstance(subscription, Subscription):
                    port.count("refused", subscription.n_refused)
                    subscription.n_refused = 0
        await self._tell("progress", {name: port.progress for name, port in self._ports.items()})

    async def _report_failure(self, spec: NodeSpec, error: Exception) -> None:
        reason = str(error)
        if isinstance(error, OSError) and error.strerror:
            reason = f"{error.filename or self._journal}: {error.strerror}."
        elif not isinstance(error, ParsewaveError):
            log, reason = self._journal / f"{spec.name}-error.txt", f"{error!r}."
            with suppress(OSError):
                log.write_text("".join(traceback.format_exception(error)), "utf-8")
                reason += f" The details are in {log}."
        is_disk = isinstance(error, OSError) and bool(spec.outputs)
        await self._tell(
            "failed", [spec.name, reason, is_disk or isinstance(error, SessionCannotGoOn)]
        )

    async def _tell(self, kind: str, content: object) -> None:
        await self._control.send(encode([kind, content]))
