"""One process of the graph: builds its nodes, reports ready, runs them and says how they ended."""

import asyncio
import json
import multiprocessing
import os
import pkgutil
import signal
import threading
import traceback
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio

from parsewave.errors import ParsewaveError
from parsewave.nodes.bus import Publisher, Subscription, new_socket, read_topic
from parsewave.nodes.messages import decode, encode
from parsewave.nodes.node import Node, NodeSpec, Port

_PROGRESS_SECONDS = 0.2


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
    def __init__(self, journal: str, specs: list[list[Any]], control: str, identity: str) -> None:
        self._journal, self._specs = Path(journal), [NodeSpec(*spec) for spec in specs]
        self._context = zmq.Context()
        self._control_context = zmq.asyncio.Context()
        self._control = new_socket(self._control_context, zmq.DEALER, queue=1000)
        self._control.identity = identity.encode()
        self._control.connect(control)
        self._stop = asyncio.Event()

    async def run(self) -> None:
        plan = next(read_topic(self._journal, "plan"))
        nodes: dict[str, Node] = {}
        try:
            for spec in self._specs:
                nodes[spec.name] = pkgutil.resolve_name(spec.factory)(plan)
        except Exception as error:
            await self._report_failure(spec, error)
        else:
            await self._serve(nodes)
        self._control.close()
        self._control_context.term()

    async def _serve(self, nodes: dict[str, Node]) -> None:
        outputs = {
            topic: Publisher(self._context, self._journal, topic)
            for spec in self._specs
            for topic in spec.outputs
        }
        await self._tell("ready", {topic: output.address for topic, output in outputs.items()})
        _, addresses = decode(await self._control.recv())
        ports = {
            spec.name: Port(
                {
                    t: Subscription(self._context, self._journal, t, addresses[t])
                    for t in spec.inputs
                },
                {topic: outputs[topic] for topic in spec.outputs},
                self._stop,
            )
            for spec in self._specs
        }
        attending = asyncio.create_task(self._attend(ports))
        await asyncio.gather(
            *(self._run_node(s, nodes[s.name], ports[s.name]) for s in self._specs)
        )
        attending.cancel()

    async def _run_node(self, spec: NodeSpec, node: Node, port: Port) -> None:
        try:
            await node.run(port)
            for output in port.outputs.values():
                output.close()
        except Exception as error:
            await self._report_failure(spec, error)
        else:
            await self._tell("progress", {spec.name: port.progress})
            await self._tell("done", spec.name)

    async def _attend(self, ports: dict[str, Port]) -> None:
        while True:
            if await self._control.poll(int(_PROGRESS_SECONDS * 1000)):
                await self._control.recv()  # after "go", the only order is "stop"
                self._stop.set()
            await self._tell("progress", {name: port.progress for name, port in ports.items()})

    async def _report_failure(self, spec: NodeSpec, error: Exception) -> None:
        reason = str(error)
        if not isinstance(error, ParsewaveError | OSError):
            log = self._journal / f"{spec.name}-error.txt"
            log.write_text("".join(traceback.format_exception(error)), "utf-8")
            reason = f"{error!r}. The details are in {log}."
        await self._tell("failed", [spec.name, reason])

    async def _tell(self, kind: str, content: object) -> None:
        await self._control.send(encode([kind, content]))
