"""The node that tells the lab's broker of the session, and takes commands from it."""

import asyncio
import json
import os
import ssl
from collections import deque
from contextlib import suppress

import aiomqtt

from parsewave.errors import InputError
from parsewave.nodes.live_settings import MqttSettings
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import COMMANDS, Port
from parsewave.nodes.views.plain import as_json, measured_words

PASSWORD_VARIABLE = "PARSEWAVE_MQTT_PASSWORD"
_MAX_COMMAND_BYTES = 1024
_WORDS_KEPT, _COMMANDS_KEPT = 10_000, 1000
_STATUS_SECONDS, _RETRY_SECONDS, _TIMEOUT_SECONDS, _FAREWELL_SECONDS = 1.0, 1.0, 5.0, 3.0
_KEEPALIVE_SECONDS = 10


def tls_context(settings: MqttSettings) -> ssl.SSLContext | None:
    if not settings.uses_tls:
        return None
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file)
    except OSError as error:
        raise InputError(f"A certificate or key file for MQTT cannot be used: {error}") from None
    return context


class Mqtt:
    def __init__(self, plan: Plan) -> None:
        self._settings, self._simulated = MqttSettings(**plan.config["mqtt"]), plan.simulated
        self._tls = tls_context(self._settings)
        self._unsent: deque[str] = deque(maxlen=_WORDS_KEPT)
        self._command_ids: deque[object] = deque(maxlen=_COMMANDS_KEPT)
        self._news, self._is_over, self._is_connected = asyncio.Event(), False, False

    async def run(self, port: Port) -> None:
        self._port = port
        talking = asyncio.create_task(self._keep_connected())
        async for number, heard, metrics in measured_words(port, only_new=True):
            word = {"number": number, "word": heard.word.text, "time": heard.time}
            self._unsent.append(as_json(word | {"metrics": metrics.values}))
            self._news.set()
        async for _ in port.inputs["results"]:
            pass
        await asyncio.sleep(0.5 * self._is_connected)  # for the status with the last word in it
        self._is_over = True
        self._news.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(talking, _FAREWELL_SECONDS * self._is_connected)

    def _topic(self, name: str) -> str:
        return f"{self._settings.prefix}/{name}"

    async def _keep_connected(self) -> None:
        settings = self._settings
        while not self._is_over:
            client = aiomqtt.Client(
                settings.host,
                settings.port or (8883 if self._tls else 1883),
                username=settings.username or None,
                password=os.environ.get(PASSWORD_VARIABLE),
                tls_context=self._tls,
                will=aiomqtt.Will(self._topic("status"), as_json({"state": "offline"}), 1, True),
                timeout=_TIMEOUT_SECONDS,
                keepalive=_KEEPALIVE_SECONDS,
                max_queued_incoming_messages=_COMMANDS_KEPT,
            )
            try:
                async with client, asyncio.TaskGroup() as tasks:
                    await client.subscribe(self._topic("command"), qos=1)
                    self._is_connected, self._port.progress["alert"] = True, ""
                    listening = tasks.create_task(self._listen(client))
                    await self._tell(client)
                    listening.cancel()
            except* aiomqtt.MqttError as errors:
                self._is_connected = False
                self._port.progress["alert"] = (
                    f"The MQTT broker at {settings.host} cannot be reached "
                    f"({errors.exceptions[0]}). The session goes on."
                )
                await asyncio.sleep(_RETRY_SECONDS)

    async def _tell(self, client: aiomqtt.Client) -> None:
        now, status_due, regions = asyncio.get_running_loop().time, 0.0, None
        while True:
            is_last = self._is_over
            self._news.clear()
            while self._unsent:
                await client.publish(self._topic("metrics"), word := self._unsent[0], qos=1)
                if self._unsent[0] is word:  # unless a full queue has pushed it out meanwhile
                    self._unsent.popleft()
            if is_last or now() >= status_due:
                status, status_due = dict(self._port.status), now() + _STATUS_SECONDS
                del status["waves"]
                if (latest := status.pop("regions")) != regions:
                    await client.publish(self._topic("regions"), as_json(regions := latest), qos=1)
                status |= {"simulated": self._simulated} | ({"state": "ended"} if is_last else {})
                await client.publish(self._topic("status"), as_json(status), qos=1, retain=True)
            if is_last:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), status_due - now())

    async def _listen(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            # A retained command was meant for an earlier session.
            if message.retain or not self._obey(message.payload):
                self._port.count("refused")

    def _obey(self, payload: object) -> bool:
        """`pause`, or `{"command": "pause", "id": 7}`. An id counts only the first time."""
        if not isinstance(payload, bytes) or len(payload) > _MAX_COMMAND_BYTES:
            return False
        try:
            text = payload.decode().strip()
            order = json.loads(text) if text.startswith("{") else {"command": text}
        except (ValueError, RecursionError):
            return False
        if order.get("command") not in COMMANDS:
            return False
        if order.get("id") is None or order["id"] not in self._command_ids:
            self._command_ids.append(order.get("id"))
            self._port.commands.append(order["command"])
        return True
