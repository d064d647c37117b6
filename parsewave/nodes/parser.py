"""The node that gives each word's metrics, and the sentence's parse so far."""

import asyncio
import time
from collections import deque

from parsewave.errors import ParsewaveError
from parsewave.models.metrics import WordMetrics
from parsewave.models.parser_settings import ParserSettings
from parsewave.nodes.messages import HeardWord, Metrics, Parses, Plan
from parsewave.nodes.node import Port


class Parser:
    def __init__(self, plan: Plan) -> None:
        self._settings = ParserSettings(**plan.config["parser"])
        self._metrics = WordMetrics(self._settings, plan.config["language"])
        for name, fingerprint in self._metrics.fingerprints.items():
            if plan.model_hashes.get(name) != fingerprint:
                raise ParsewaveError(
                    f"The model {name} is not the one that the session began with."
                )

    async def run(self, port: Port) -> None:
        metrics, parses = port.outputs["metrics"], port.outputs["parses"]
        n_done = min(metrics.n_earlier, parses.n_earlier)
        # After a restart, two sentences bring the beams and the last entropy back.
        context = deque[list[HeardWord]]([[]], None if self._metrics.reads_across_sentences else 2)
        async for heard in port.inputs["words"]:
            if port.progress.get("count", 0) < n_done:
                context.extend([[]] * bool(heard.word.starts_sentence))
                context[-1].append(heard)
                metrics.publish(None)  # the journal has it, so it is only counted
                parses.publish(None)
            else:
                while context:
                    for earlier in context.popleft():
                        self._metrics.step(earlier.word)
                        self._hear(earlier)
                began = time.perf_counter()
                values = self._metrics.step(heard.word)
                if self._settings.extra_delay:
                    await asyncio.sleep(self._settings.extra_delay)
                metrics.publish(Metrics(values, now := time.perf_counter(), now - began))
                self._hear(heard)
                parses.publish(Parses(self._metrics.parses()))
            port.note_word(heard)

    def _hear(self, heard: HeardWord) -> None:
        if heard.pitch is not None:
            self._metrics.hear(heard.pitch)
