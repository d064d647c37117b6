"""Checks a set-up before the participant comes."""

import math
import platform
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from parsewave import __version__
from parsewave.eeg.quality import Finding
from parsewave.eeg.timeline import FOREIGN_SECONDS
from parsewave.errors import InputError
from parsewave.io.montage import layout_of
from parsewave.io.streams import Stream, choose_stream, unique_name
from parsewave.nodes.checks import CHECK_SECONDS, check_disk, check_eeg, check_speed
from parsewave.nodes.lsl import CONNECT_SECONDS, lsl, new_inlet, visible_streams
from parsewave.pipelines.config import Config
from parsewave.pipelines.live import placeholder, wanted_streams

_LISTING_SECONDS = 2.0


def examine(config: Config, out: Path) -> Iterator[Finding]:
    """With no EEG stream named, each stream of type EEG is looked at."""
    system = f"parsewave {__version__}, Python {platform.python_version()}, {platform.platform()}"
    yield Finding("system", "ok", f"{system}, liblsl {lsl.library_version()}")
    visible = visible_streams(_LISTING_SECONDS)
    streams = [stream for stream, _ in visible]
    if not streams:
        yield Finding("streams", "warning", "none found. Is the amplifier's LSL app running?")
    for stream in streams:
        name = unique_name(stream, streams)
        twin = f"; its name is not unique, so call it '{name}'" * (name != stream.name)
        yield Finding("stream", "warning" if twin else "ok", f"{stream}{twin}")
    examined = [s for s in streams if s.kind.lower() == "eeg" and not config.streams.eeg]
    for role, name in wanted_streams(config).items():
        try:
            stream = choose_stream(name, streams, "on the network")
            examined += [stream] * (role == "eeg")
        except InputError as error:
            yield Finding(role, "failed", str(error))
    for stream in examined:
        yield Finding("EEG", "ok", unique_name(stream, streams))
        try:
            yield from _examine_eeg(visible[streams.index(stream)][1], config)
        except InputError as error:
            yield Finding("EEG", "failed", str(error))
        except (TimeoutError, RuntimeError):
            yield Finding(
                "EEG", "failed", "the stream is listed, but it or its clock does not answer"
            )
    yield check_disk(out, next(iter(examined), None), None, config.live.duration or math.inf)
    if config.parser.models:
        yield check_speed(config.parser, config.language)
    if config.live.mic or config.live.play:
        from parsewave.nodes.sources.sound import sound_device

        _, device = sound_device(config.live, "input" if config.live.mic else "output")
        yield Finding("sound", "ok", f"{device['name']} at {device['default_samplerate']:g} Hz")


def _examine_eeg(handle: object, config: Config) -> Iterator[Finding]:
    inlet, stream = new_inlet(handle, 60)
    layout = layout_of(placeholder(stream, config).raw.info, config.eeg)
    data, stamps, arrived = _listen(inlet, stream)
    if len(stamps) < 2:
        raise InputError("the stream sends no samples")
    yield from check_eeg(stream, layout, config.streams, data, stamps)[0]
    offset = inlet.time_correction(CONNECT_SECONDS)
    if abs(age := arrived - stamps[-1] - offset) > FOREIGN_SECONDS:
        yield Finding("clock", "warning", "its stamps are not LSL's, so only arrival can time it")
    else:
        yield Finding("clock", "ok", f"offset {offset:.4f} s; samples are {1000 * age:.0f} ms old")
    n_placed, n_eeg = len(layout.placed()), layout.ch_types.count("eeg")
    text = f"{n_placed} of {n_eeg} EEG channels have a position"
    yield Finding("montage", "ok" if n_placed == n_eeg else "warning", text)


def _listen(inlet: lsl.StreamInlet, stream: Stream) -> tuple[np.ndarray, np.ndarray, float]:
    data, stamps, arrived = [np.zeros((0, len(stream.labels)))], [np.zeros(0)], math.nan
    deadline = time.monotonic() + CHECK_SECONDS + CONNECT_SECONDS
    while time.monotonic() < deadline and sum(map(len, stamps)) < CHECK_SECONDS * stream.sfreq:
        samples, own = inlet.pull_chunk(0.01, 4096)
        data.append(np.array(samples))
        stamps.append(own.copy())
        arrived = lsl.local_clock() if len(own) else arrived
    return np.vstack(data), np.concatenate(stamps), arrived
