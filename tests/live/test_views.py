"""The dashboard in a real browser, MQTT through real brokers, and the metrics' LSL stream."""

import http.server
import os
import secrets
import subprocess
import threading
import urllib.error
import urllib.request

import numpy as np
import pytest
import trustme
from mne_lsl import lsl

from tests.live import brokers, lab
from tests.live.browser import chromium, expect
from tests.support import require_program, sets, wait_until

SCRIPT = "x<img/src/onerror=hacked=1><script>y"


def say(outlet, words, every=0.05):
    zero = lsl.local_clock()
    for number, word in enumerate(words):
        lab.sleep_until(zero + number * every)
        outlet.push_sample([word])


def story(first, end):
    return (lab.STORY / "story.txt").read_text("utf-8").split()[first:end]


def test_the_dashboard_shows_and_steers_a_session_and_no_other_page_can(tmp_path):
    name = lab.unique("words")
    words, source = lab.marker_outlet(name), ["--word-stream", name, *lab.QUICK]
    with (
        lab.Amplifier() as amp,
        lab.live(tmp_path / "a", amp.name, *source, *sets("live.paused=true")) as session,
        chromium() as page,
    ):
        amp.data[:, 1] = 0
        asked, errors = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        session.until_printed("Press Start")
        url = session.dashboard_url()
        page.goto(url)
        expect(page.locator("#state")).to_have_text("paused")
        expect(page.locator("#channels .bad")).to_have_text("Cz flat")
        say(words, ["Not", "yet."])
        expect(page.locator("#words")).to_contain_text("yet")
        page.click("#start")
        session.until(
            lambda: (
                [m.begins for m in session.messages("events") if hasattr(m, "begins")]
                == [True, False]
            )
        )
        say(words, [*story(0, 60), SCRIPT, "slept"])
        expect(page.locator("#words")).to_contain_text(SCRIPT)
        expect(page.locator("#parses svg")).to_contain_text("slept")
        expect(page.locator("#fit-note")).to_contain_text("µV per unit")
        expect(page.locator("#evidence")).to_contain_text("N400")
        expect(page.locator("#nodes")).to_contain_text("regression")
        for canvas in ("eeg", "waves", "maps"):
            colours = (
                f"new Set(new Uint32Array(byId('{canvas}').getContext('2d').getImageData(0, 0, "
                "600, 120).data.buffer)).size"
            )
            assert page.evaluate(colours) > 20
        assert page.evaluate("window.hacked") is None
        assert errors == []
        assert [address for address in asked if not address.startswith(url)] == []

        # Another page, on a server of this test's own, that has even learnt the address.
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            other = page.context.new_page()
            other.goto(f"http://127.0.0.1:{server.server_port}/")
            other.evaluate("url => fetch(url + 'stop', {method: 'POST', mode: 'no-cors'})", url)
            assert other.evaluate("url => fetch(url + 'state').then(() => 1, () => 0)", url) == 0
            other.close()
            server.shutdown()
        for address, headers in [
            (url + "stop", {"Host": "rebound.test"}),
            (url[:-2] + "/stop", {}),
        ]:
            with pytest.raises(urllib.error.HTTPError):
                lab.post(address, **headers)
        expect(page.locator("#notices")).to_contain_text("3 messages refused")
        expect(page.locator("#state")).to_have_text("running")

        page.on("dialog", lambda dialog: dialog.accept())
        page.click("#stop")
        expect(page.locator("#state")).to_have_text("ended")
        record = session.end()
    assert record.words.status[:3].tolist() == ["paused", "paused", "used"]
    assert SCRIPT not in (record.out / "report.html").read_text("utf-8")


class Blank(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


def test_mqtt_and_lsl_carry_the_metrics_and_a_missing_broker_stalls_nothing(tmp_path):
    name, out_name, port = lab.unique("words"), lab.unique("metrics"), brokers.free_port()
    words = lab.marker_outlet(name)
    settings = sets("mqtt.host=127.0.0.1", f"mqtt.port={port}", f"outlet.name={out_name}")
    source = ["--word-stream", name, *lab.QUICK, *settings]
    with lab.Amplifier() as amp, lab.live(tmp_path / "a", amp.name, *source) as session:
        session.until_printed("Ready")
        inlet = lsl.StreamInlet(wait_until(lambda: lsl.resolve_streams(1, name=out_name))[0])
        inlet.open_stream(10)
        session.until_printed("cannot be reached")
        say(words, story(0, 40))
        session.until(lambda: len(session.messages("results")) == 39)
        with brokers.amqtt(port), brokers.Listener(port) as lab_computer:
            session.until(lambda: lab_computer.on("regions") or lab_computer.status())
            pause = '{"command": "pause", "id": 1}'
            lab_computer.send(pause)
            session.until(lambda: lab_computer.status().get("state") == "paused")
            for payload in ("start", pause, b"\xff", "{", '{"command": []}', "stop" + " " * 10**6):
                lab_computer.send(payload)
            session.until(lambda: lab_computer.status()["refused"] == 4)
            session.until(lambda: lab_computer.status()["state"] == "running")
            say(words, story(40, 50))
            session.until(lambda: any(word["number"] == 49 for word in lab_computer.on("metrics")))
            session.until(lambda: len(session.messages("results")) == 49)
            session.until(lambda: lab_computer.on("regions"))
            labels, (samples, stamps) = (
                inlet.get_sinfo(5).get_channel_names(),
                inlet.pull_chunk(0, 99),
            )
            lab_computer.send("stop")
            record = session.end()
            with brokers.Listener(port) as late:
                assert wait_until(late.status)["state"] == "ended"
    told = {
        word["number"]: word["metrics"]["rnng_k10_surprisal"] for word in lab_computer.on("metrics")
    }
    np.testing.assert_allclose(
        [told[n] for n in range(40, 50)], record.words.rnng_k10_surprisal[40:]
    )
    assert lab_computer.on("regions")[-1] == record.session["monitor"]
    np.testing.assert_allclose(
        samples[:, labels.index("rnng_k10_surprisal")], record.words.rnng_k10_surprisal
    )
    assert np.abs(amp.sample_at(stamps) - record.sent_samples(record.words["sample"])).max() <= 0.51


def test_mosquitto_with_tls_credentials_a_stale_command_and_a_last_will(tmp_path):
    mosquitto, port = require_program("mosquitto"), brokers.free_port()
    authority, password = trustme.CA(), secrets.token_hex(8)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        tmp_path / "own.pem"
    )
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", tmp_path / "users", "lab", password], check=True
    )
    (tmp_path / "broker.conf").write_text(
        f"user root\nlistener {port} 127.0.0.1\npassword_file {tmp_path}/users\n"
        f"certfile {tmp_path}/own.pem\nkeyfile {tmp_path}/own.pem\n"
    )

    def log_in(client):
        client.tls_set(str(tmp_path / "ca.pem"))
        client.username_pw_set("lab", password)

    lab.story_table(tmp_path / "words.csv", 380)
    settings = sets(
        "mqtt.host=127.0.0.1", f"mqtt.port={port}", "mqtt.username=lab", "parser.models=lstm"
    )
    source = [
        "--words",
        tmp_path / "words.csv",
        "--start",
        0,
        *settings,
        *sets(f"mqtt.ca_file={tmp_path / 'ca.pem'}"),
    ]
    with (
        brokers.serving([mosquitto, "-c", tmp_path / "broker.conf"], port),
        brokers.Listener(port, log_in) as lab_computer,
        lab.Amplifier() as amp,
    ):
        lab_computer.send("stop", retain=True)
        secret = os.environ | {"PARSEWAVE_MQTT_PASSWORD": password}
        with lab.live(tmp_path / "a", amp.name, *source, env=secret) as session:
            session.until(
                lambda: lab_computer.on("metrics") and lab_computer.status().get("refused")
            )
            session.until(lambda: lab_computer.status()["state"] == "running")
        wait_until(lambda: lab_computer.status() == {"state": "offline"})
    assert not any(
        password.encode() in log.read_bytes() for log in tmp_path.glob("a/journal/*.log")
    )
