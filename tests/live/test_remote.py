"""A worker with CURVE keys, as on a second machine, and the manual's example of one's own node."""

import asyncio
import os
import re

import pytest

from parsewave import InputError
from parsewave.errors import ParsewaveError
from parsewave.nodes.node import Port
from parsewave.nodes.remote import stand_in
from parsewave.nodes.remote.link import endpoint, make_keys
from parsewave.pipelines.config import load_config
from tests.live import brokers, lab
from tests.live.kills import differences
from tests.support import ROOT, parsewave, sets


def strangers_keys(folder):
    """The worker has its own key right, and expects another session's."""
    make_keys(folder / "strangers")
    secret = (folder / "keys/worker.key_secret").read_bytes()
    (folder / "strangers/worker.key_secret").write_bytes(secret)


def test_a_worker_that_dies_and_comes_back_changes_nothing(data, tmp_path):
    page = (ROOT / "docs/nodes.md").read_text("utf-8")
    for name, language in (("alarm.py", "python"), ("lab.toml", "toml")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", page, re.S)[1])
    own = {"env": os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}}
    lab.story_table(tmp_path / "words.csv", 200)
    recording, address = data / "eeg/eeglab/eeglab_data.set", f"127.0.0.1:{brokers.free_port()}"
    run = ["replay", recording, "--words", tmp_path / "words.csv", "--speed", "max", *lab.QUICK]
    run += ["--config", tmp_path / "lab.toml"]
    parsewave("keys", tmp_path / "keys")
    strangers_keys(tmp_path)

    def worker(keys):
        options = ["--keys", tmp_path / keys, "--config", tmp_path / "lab.toml"]
        return lab.Running(tmp_path / "worker", "worker", address, *options, **own)

    moved = sets(*(f"remote.nodes.{node}={address}" for node in ("parser", "regression", "alarm")))
    moved += sets(f"remote.keys={tmp_path / 'keys'}", "parser.extra_delay=0.01")
    with lab.Running(tmp_path / "a", *run, *moved, "--out", tmp_path / "a") as session:
        with worker("strangers"):
            session.until_printed("does not answer")
            assert session.messages("metrics") == []
        with worker("keys"):
            session.until(lambda: len(session.messages("metrics")) > 20)
        with worker("keys"):
            record = session.end()
        assert record.session["restarts"]["parser"] >= 1
    with lab.Running(tmp_path / "b", *run, "--out", tmp_path / "b", **own) as local:
        words = local.end().words
    words_differ, _, largest = differences(tmp_path / "a", tmp_path / "b")
    assert (words_differ, largest < 2e-7) == (False, True)
    surprising = words.word[words.rnng_k10_surprisal > 12].tolist()
    assert surprising
    assert [alarm["word"] for alarm in session.messages("alarms")] == surprising
    assert session.messages("alarms") == local.messages("alarms")


def test_every_refused_stand_in_reaches_the_worker_that_comes_next(tmp_path, monkeypatch):
    # A refused socket seldom stays dead, so it takes many refusals to see.
    monkeypatch.setattr(stand_in, "_PING_SECONDS", 0.05)
    monkeypatch.setattr(stand_in, "_SILENCE_SECONDS", 2)
    make_keys(tmp_path / "keys")
    strangers_keys(tmp_path)
    address = f"127.0.0.1:{brokers.free_port()}"

    class Plan(dict):
        def __init__(self):
            self.config = {"remote": {"nodes": {"unknown": address}, "keys": tmp_path / "keys"}}

    def worker(keys):
        return lab.Running(tmp_path / "worker", "worker", address, "--keys", tmp_path / keys)

    async def sessions():
        ports = [Port("unknown", {}, {}, tmp_path) for _ in range(40)]
        with worker("strangers") as refusing:
            refusing.until_printed("Listening")
            ends = asyncio.gather(
                *(stand_in.StandIn(Plan()).run(port) for port in ports), return_exceptions=True
            )
            while not all(port.progress.get("alert") for port in ports):
                await asyncio.sleep(0.05)
        with worker("keys"):
            return await asyncio.wait_for(ends, 60)

    for end in asyncio.run(sessions()):
        assert isinstance(end, ParsewaveError)
        assert "no node named unknown" in str(end)


def test_off_loopback_there_must_be_keys():
    with pytest.raises(InputError, match=r"remote\.keys must name"):
        load_config(None, ["remote.nodes.parser=192.0.2.1:5757"])
    with pytest.raises(InputError, match="needs the keys"):
        endpoint("0.0.0.0:5757", None)
