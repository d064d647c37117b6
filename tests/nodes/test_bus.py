import asyncio

import numpy as np
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from parsewave import ParsewaveError
from parsewave.io.journal import topic_path
from parsewave.nodes.bus import Publisher, Subscription, append_to_topic, read_topic
from parsewave.nodes.messages import EegChunk, HeardWord, MalformedMessage, Tick, decode, encode
from parsewave.speech.words import Word


def tick(number):
    return Tick(number, 0.0, 0.0)


def test_messages_survive_the_wire():
    word = HeardWord(
        Word("<é>", "é", onset=1.0, offset=2.0, values={"a": np.float32(2)}), 3.0, True
    )
    assert decode(encode(word)) == word
    data = np.arange(6.0).reshape(2, 3).T
    assert (decode(encode(EegChunk(data, np.zeros(3), 0.0))).data == data).all()


@given(st.integers(1, 40), st.integers(0, 255))
def test_a_corrupted_message_is_decoded_or_refused(position, value):
    payload = bytearray(encode(EegChunk(np.zeros((1, 1)), np.zeros(1), 0.0)))
    payload[position] = value
    with pytest.raises(MalformedMessage):
        decode(bytes(payload[:-1]))


def test_late_and_stalled_readers_get_every_message_once_in_order(tmp_path):
    async def run():
        publisher = Publisher(context, tmp_path, "t")
        assert publisher.address.startswith("tcp://127.0.0.1:")
        for number in range(100):
            publisher.publish(tick(number))
        reader, received = Subscription(context, tmp_path, "t", publisher.address), []
        for burst in range(100, 20_100, 2000):  # far past ZeroMQ's queue
            for number in range(burst, burst + 2000):
                publisher.publish(tick(number))
            received += [await reader.next() for _ in range(1500)]
        publisher.close()
        received += [message async for message in reader]
        reader.close()
        return received

    with zmq.Context() as context:
        assert asyncio.run(run()) == [tick(number) for number in range(20_100)]


def test_a_torn_last_record_is_left_out_and_then_written_over(tmp_path):
    for number in range(3):
        append_to_topic(tmp_path, "t", tick(number))
    path = topic_path(tmp_path, "t")
    path.write_bytes(path.read_bytes()[:-5])
    assert list(read_topic(tmp_path, "t")) == [tick(0), tick(1)]
    append_to_topic(tmp_path, "t", tick(9))
    assert list(read_topic(tmp_path, "t")) == [tick(0), tick(1), tick(9)]
    path.write_bytes(path.read_bytes().replace(b"Tick", b"Tock", 1))
    with pytest.raises(ParsewaveError, match="damaged at byte 0"):
        list(read_topic(tmp_path, "t"))
