"""The node that gives each word's metrics."""

import asyncio
import time

from parsewave.models.metrics import WordMetrics
from parsewave.models.parser_settings import ParserSettings
from parsewave.nodes.messages import Metrics, Plan
from parsewave.nodes.node import Port


class Parser:
    def __init__(self, plan: Plan) -> None:
        self._settings = ParserSettings(**plan.config["parser"])
        self._metrics = WordMetrics(self._settings, plan.config["language"])

    async def run(self, port: Port) -> None:
        async for heard in port.inputs["words"]:
            values = self._metrics.step(heard.word)
            await asyncio.sleep(self._settings.extra_delay)
            port.outputs["metrics"].publish(Metrics(values, time.perf_counter()))
            port.progress["count"] = port.progress.get("count", 0) + 1
