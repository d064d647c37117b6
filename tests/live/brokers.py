"""Real MQTT brokers on loopback, and a client that keeps what it hears."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

from paho.mqtt import client as paho

from tests.support import wait_until

AMQTT = """
import asyncio, sys
from amqtt.broker import Broker
async def main():
    await Broker({
        "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{sys.argv[1]}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }).start()
    await asyncio.Event().wait()
asyncio.run(main())
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(arguments, port):
    def listens():
        assert server.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(listens)
            yield
        finally:
            server.kill()


def amqtt(port):
    return serving([sys.executable, "-c", AMQTT, str(port)], port)


class Listener:
    def __init__(self, port, prepare=lambda client: None):
        self.heard, subscribed = [], []
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _, __, message: self.heard.append(message)
        self.client.on_connect = lambda client, *_: client.subscribe("parsewave/#", 1)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        wait_until(lambda: subscribed)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, name):
        return [json.loads(m.payload) for m in self.heard if m.topic == f"parsewave/{name}"]

    def status(self):
        return (self.on("status") or [{}])[-1]

    def send(self, payload, **options):
        self.client.publish("parsewave/command", payload, 1, **options).wait_for_publish(10)
