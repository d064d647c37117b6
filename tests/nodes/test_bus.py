import asyncio

import msgpack
import numpy as np
import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from parsewave import ParsewaveError
from parsewave.io.journal import topic_path
from parsewave.nodes.bus import Publisher, Subscription, append_to_topic, read_topic
from parsewave.nodes.messages import EegChunk, HeardWord, Pause
from parsewave.nodes.wire import MalformedMessage, decode, encode
from parsewave.speech.words import Word
from tests.support import wait_until


def message(number):
    return Pause(True, number)


def test_messages_survive_the_wire():
    word = HeardWord(
        Word("<é>", "é", onset=1.0, offset=2.0, values={"a": np.float32(2)}), 3.0, True, arrived=0.0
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


def test_records_nested_without_end_are_refused():
    payload = b"\x80"
    for _ in range(2000):
        payload = msgpack.packb(msgpack.ExtType(2, b"\x92\xa3End" + payload))
    with pytest.raises(MalformedMessage):
        decode(payload)


def test_a_message_that_is_not_the_journals_is_counted_and_refused(tmp_path):
    append_to_topic(tmp_path, "t")
    with zmq.Context() as context, context.socket(zmq.XPUB) as other:
        reader = Subscription(context, tmp_path, "t")
        reader.follow(f"tcp://127.0.0.1:{other.bind_to_random_port('tcp://127.0.0.1')}")
        wait_until(lambda: reader.take() or other.poll(0))
        for payload in (b"\xc1", encode(message(666)), bytes(2**24)):
            other.send(bytes(8) + payload)
        wait_until(lambda: reader.take() or reader.n_refused == 3)
        append_to_topic(tmp_path, "t", message(0))
        assert (reader.take(), reader.n_refused) == (message(0), 3)
        reader.close()


def test_late_and_stalled_readers_get_every_message_once_in_order(tmp_path):
    async def run():
        publisher = Publisher(context, tmp_path, "t", appends=False)
        assert publisher.address.startswith("tcp://127.0.0.1:")
        for number in range(100):
            publisher.publish(message(number))
        reader, received = Subscription(context, tmp_path, "t"), []
        reader.follow(publisher.address)
        for burst in range(100, 20_100, 2000):  # far past ZeroMQ's queue
            for number in range(burst, burst + 2000):
                publisher.publish(message(number))
            received += [await reader.next() for _ in range(1500)]
        publisher.close()
        received += [each async for each in reader]
        reader.close()
        return received

    with zmq.Context() as context:
        assert asyncio.run(run()) == [message(number) for number in range(20_100)]


def test_a_torn_last_record_is_left_out_and_then_written_over(tmp_path):
    for number in range(3):
        append_to_topic(tmp_path, "t", message(number))
    path = topic_path(tmp_path, "t")
    path.write_bytes(path.read_bytes()[:-5])
    assert list(read_topic(tmp_path, "t")) == [message(0), message(1)]
    append_to_topic(tmp_path, "t", message(9))
    assert list(read_topic(tmp_path, "t")) == [message(0), message(1), message(9)]
    path.write_bytes(path.read_bytes().replace(b"Pause", b"Paws!", 1))
    with pytest.raises(ParsewaveError, match="damaged at byte 0"):
        list(read_topic(tmp_path, "t"))
