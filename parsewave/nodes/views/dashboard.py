"""The node that serves the dashboard, on loopback and under a secret address."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from aiohttp import web

from parsewave.errors import ParsewaveError
from parsewave.nodes.messages import EegChunk, Outcome, Plan
from parsewave.nodes.node import COMMANDS, Input, Port
from parsewave.nodes.views.plain import as_json, measured_words
from parsewave.report.dashboard import TRACE_SECONDS, eeg_view

_N_WORDS_SHOWN = 40
_LAST_LOOK_SECONDS = 0.8
_FILES = {"": "text/html", "page.js": "text/javascript", "page.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Dashboard:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._url = plan, urlsplit(plan.dashboard_url)
        self._chunks: deque[EegChunk] = deque()
        self._words: dict[int, dict[str, Any]] = {}
        self._statuses: list[str] = []
        self._parses: dict[str, str] = {}
        self._is_watched = self._is_over = False

    async def run(self, port: Port) -> None:
        self._port, path = port, self._url.path
        app = web.Application(middlewares=[self._guard], client_max_size=1024)
        app.router.add_get(path + "state", self._state)
        app.router.add_post(path + "{command}", self._command)
        app.router.add_get(path + "{file:.*}", self._file)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, self._url.hostname, self._url.port).start()
        except OSError as error:
            raise ParsewaveError(
                f"Port {self._url.port} cannot be used: {error.strerror}."
            ) from None
        inputs = port.inputs
        await asyncio.gather(
            self._follow_eeg(inputs["eeg"]),
            self._follow_words(),
            self._follow_others(inputs["results"], inputs["parses"], inputs.get("calibration")),
        )
        self._is_over = True
        await asyncio.sleep(_LAST_LOOK_SECONDS * self._is_watched)
        await runner.cleanup()

    async def _follow_eeg(self, eeg: Input) -> None:
        n_held, n_wanted = 0, TRACE_SECONDS * self._plan.stream.sfreq
        async for chunk in eeg:
            self._chunks.append(chunk)
            n_held += len(chunk.data)
            while n_held - len(self._chunks[0].data) >= n_wanted:
                n_held -= len(self._chunks.popleft().data)

    async def _follow_words(self) -> None:
        async for number, heard, metrics in measured_words(self._port, only_new=False):
            word = heard.word
            self._words[number] = {
                "word": word.text,
                "class": word.word_class,
                "metrics": metrics.values,
            }
            self._words.pop(number - _N_WORDS_SHOWN, None)

    async def _follow_others(self, results: Input, parses: Input, plans: Input | None) -> None:
        async def follow(topic: Input, note: Callable[[Any], None]) -> None:
            async for message in topic:
                note(message)

        def note_result(result: object) -> None:
            self._statuses += [result.status] if isinstance(result, Outcome) else []

        await asyncio.gather(
            follow(results, note_result),
            follow(parses, lambda message: setattr(self, "_parses", message.by_model)),
            *([follow(plans, lambda plan: setattr(self, "_plan", plan))] if plans else []),
        )

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """A page elsewhere gives itself away by its origin, or by a host name that it rebound."""
        own = self._url.netloc
        if request.host != own or request.headers.get("Origin", f"http://{own}") != f"http://{own}":
            self._port.count("refused")
            raise web.HTTPForbidden
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    async def _file(self, request: web.Request) -> web.Response:
        if (name := request.match_info["file"]) not in _FILES:
            raise web.HTTPNotFound
        text = (files("parsewave.report.dashboard") / (name or "page.html")).read_text("utf-8")
        return web.Response(text=text, content_type=_FILES[name])

    async def _command(self, request: web.Request) -> web.Response:
        if (command := request.match_info["command"]) not in COMMANDS:
            raise web.HTTPNotFound
        self._port.commands.append(command)
        return web.Response(status=204)

    async def _state(self, request: web.Request) -> web.Response:
        plan, status, self._is_watched = self._plan, dict(self._port.status), True
        recent = np.concatenate([chunk.data for chunk in self._chunks]) if self._chunks else None
        word_class, target = request.query.get("class", ""), request.query.get("target", "")
        state = status | {
            "state": "ended" if self._is_over else status["state"],
            "simulated": plan.simulated,
            "targets": [term.name for term in plan.terms],
            "waves": status["waves"].get(word_class, {}).get(target or plan.terms[0].name),
            "head": {"places": plan.fitted.from_above(), "regions": list(plan.regions)},
            "eeg": None if recent is None else eeg_view(plan.stream, plan.in_volts(recent)),
            "recent": [
                word | {"number": n, "status": "".join(self._statuses[n : n + 1])}
                for n, word in self._words.items()
            ],
            "parses": self._parses,
        }
        return web.Response(text=as_json(state), content_type="application/json")
