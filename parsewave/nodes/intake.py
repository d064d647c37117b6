"""The node that puts all that arrives into the journal, as it is. It waits for no reader."""

import asyncio
import threading
import time
from itertools import islice

from parsewave.nodes.bus import Publisher, read_topic
from parsewave.nodes.live_settings import LiveSettings
from parsewave.nodes.messages import EegChunk, Pause, Plan, SourceEnded
from parsewave.nodes.node import Port
from parsewave.nodes.sources.desk import Desk, Source
from parsewave.nodes.sources.inlet import Inlet

_LOOK_SECONDS, _SYNC_SECONDS = 0.05, 0.5
_SILENCE_SECONDS = 2.0
_OVERTIME_SECONDS = 10.0
_LAST_PULL_SECONDS = 0.5


def sources_of(plan: Plan) -> list[Source]:
    if not plan.is_live:
        from parsewave.nodes.sources.replay import Replay

        replay = Replay(plan)
        return [replay, *replay.inlets]
    settings, names = LiveSettings(**plan.config["live"]), plan.config["streams"]
    sources: list[Source] = [
        Inlet(role, names[role], stream) for role, stream in plan.streams.items() if names[role]
    ]
    if settings.mic or settings.play:
        from parsewave.nodes.sources.sound import Microphone, Player

        files = [segment.played for segment in plan.segments]
        sources.append(Microphone(settings) if settings.mic else Player(settings, files))
    return sources


class Intake:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._sources = plan, sources_of(plan)
        self._duration = plan.config["live"]["duration"]

    async def run(self, port: Port) -> None:
        self._port, self._inbox = port, asyncio.Queue[object]()
        loop = asyncio.get_running_loop()
        self._desk = desk = Desk(
            lambda item: loop.call_soon_threadsafe(self._inbox.put_nowait, item), paused=port.paused
        )
        self._threads = [
            threading.Thread(target=self._take_from, args=(source,), daemon=True)
            for source in self._sources
        ]
        for thread in self._threads:  # first, so that nothing is missed while we count
            thread.start()
        tasks = []
        try:
            self._count_journal()
            tasks = [asyncio.create_task(work) for work in (self._attend(), self._keep_on_disk())]
            for task in tasks:
                task.add_done_callback(self._inbox.put_nowait)
            while not desk.tally.ended:
                self._journal(await self._inbox.get())
        finally:
            desk.closed.set()
            for task in tasks:
                task.cancel()

    def _take_from(self, source: Source) -> None:
        try:
            source.run(self._desk)
        except Exception as error:
            self._desk.deliver(error)

    def _count_journal(self) -> None:
        tally, journal = self._desk.tally, self._port.journal
        for message in read_topic(journal, "arrivals"):
            tally.count(message)
        if self._port.outputs["eeg"].n_earlier > tally.n_chunks:  # we died between the two topics
            for chunk in islice(read_topic(journal, "eeg"), tally.n_chunks, None):
                self._journal(chunk.without_data())
        if tally.n_chunks and self._plan.is_live and not tally.ended:
            self._desk.notice("Intake was restarted. What was sent meanwhile is a gap.")
        self._desk.counted.set()

    def _journal(self, message: object) -> None:
        if isinstance(message, asyncio.Task):
            message.result()
        elif isinstance(message, Exception):
            raise message
        elif isinstance(message, EegChunk):
            self._port.outputs["eeg"].publish(message)
            self._journal(message.without_data())
        else:
            self._port.outputs["arrivals"].publish(message)
            self._desk.tally.count(message)

    async def _attend(self) -> None:
        port, desk, tally, began = self._port, self._desk, self._desk.tally, time.perf_counter()
        while not (port.stopping and self._plan.is_live):
            now, desk.paused = time.perf_counter(), port.paused
            if port.stopping:
                desk.stopping.set()
            if "calibration" in port.inputs and port.inputs["calibration"].take():
                desk.checked.set()
            if self._plan.is_live:
                if port.paused != tally.paused:
                    self._journal(Pause(port.paused, now))
                # The words node ends it on time, unless the EEG has stopped coming.
                if (
                    self._duration
                    and now > (tally.first_arrival or now) + self._duration + _OVERTIME_SECONDS
                ):
                    port.commands.append("finish")
            silence = now - (tally.last_arrival or began)
            is_silent = self._plan.is_live and silence > _SILENCE_SECONDS
            alerts = [*desk.lost.values(), *["No EEG is arriving."] * is_silent]
            seconds = tally.n_samples / self._plan.stream.sfreq
            port.progress.update(seconds=seconds, silence=silence, alert=" ".join(alerts))
            await asyncio.sleep(_LOOK_SECONDS)
        desk.stopping.set()
        desk.closed.set()
        for thread in self._threads:
            await asyncio.to_thread(thread.join, _LAST_PULL_SECONDS)
        while not self._inbox.empty():
            self._journal(self._inbox.get_nowait())
        self._inbox.put_nowait(SourceEnded(tally.n_samples, tally.n_markers, complete=False))

    async def _keep_on_disk(self) -> None:
        while True:
            await asyncio.sleep(_SYNC_SECONDS)
            for output in self._port.outputs.values():
                assert isinstance(output, Publisher)
                await asyncio.to_thread(output.sync)
