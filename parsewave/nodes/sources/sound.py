"""The sound card: a microphone, and a player that is timed by the card's own clock."""

import queue
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import soxr

from parsewave.errors import InputError, ParsewaveError
from parsewave.io.audio import AudioFile
from parsewave.nodes.live_settings import LiveSettings
from parsewave.nodes.messages import AudioChunk, Played
from parsewave.nodes.sources.desk import Desk

_BLOCK_FRAMES = 1024
_BLOCKS_AHEAD, _BLOCKS_AVERAGED = 64, 15
_LONGEST_LATENCY_SECONDS, _READ_SECONDS = 2.0, 0.1


def sound_device(settings: LiveSettings, kind: str) -> tuple[Any, dict[str, Any]]:
    """The sounddevice module, and what it says of the chosen `input` or `output`."""
    try:
        import sounddevice
    except OSError:
        raise InputError(
            "--play and --mic need PortAudio. On Debian or Ubuntu: apt install libportaudio2"
        ) from None
    chosen = int(settings.device) if settings.device.isdigit() else settings.device or None
    try:
        return sounddevice, sounddevice.query_devices(chosen, kind)
    except (ValueError, sounddevice.PortAudioError) as error:
        devices = [d["name"] for d in sounddevice.query_devices() if d[f"max_{kind}_channels"]]
        raise InputError(
            f"There is no sound {kind} '{settings.device or 'default'}' ({error}). "
            f"Set live.device to one of: {', '.join(devices) or 'none was found'}."
        ) from None


def _latency(reported: float, stream: Any) -> float:
    """Some drivers report no times. Then the stream's nominal latency is all there is."""
    return reported if 0 < reported < _LONGEST_LATENCY_SECONDS else float(stream.latency)


def _require_active(stream: Any) -> None:
    if not stream.active:
        raise ParsewaveError("The sound card has stopped.")


class Microphone:
    def __init__(self, settings: LiveSettings) -> None:
        self._library, self._device = sound_device(settings, "input")

    def run(self, desk: Desk) -> None:
        def on_block(samples: np.ndarray, _: int, times: Any, status: Any) -> None:
            now = time.perf_counter()
            began = now - _latency(times.currentTime - times.inputBufferAdcTime, stream)
            desk.deliver(AudioChunk(samples[:, 0].copy(), np.zeros(1, int), np.array([began]), now))
            if status.input_overflow:
                desk.notice("The microphone lost some sound.")

        stream = self._library.InputStream(
            self._device["default_samplerate"],
            _BLOCK_FRAMES,
            self._device["index"],
            channels=1,
            dtype="float32",
            callback=on_block,
        )
        with stream:
            while not desk.closed.wait(0.2):
                _require_active(stream)


class Player:
    """Keeps one stream open from the start, since a card that is just opened is late."""

    def __init__(self, settings: LiveSettings, files: list[str]) -> None:
        self._library, self._device = sound_device(settings, "output")
        self._files = [AudioFile(Path(file)) for file in files]
        self._silence_between = settings.silence_between
        self._sfreq = self._device["default_samplerate"]
        most = max(2, *(file.n_channels for file in self._files))
        self._n_channels = min(most, self._device["max_output_channels"])
        self._ready: queue.Queue[tuple[int, float, bool, np.ndarray]] = queue.Queue(_BLOCKS_AHEAD)
        self._starts: deque[float] = deque(maxlen=_BLOCKS_AVERAGED)

    def run(self, desk: Desk) -> None:
        self._desk = desk
        self._stream = self._library.OutputStream(
            self._sfreq,
            _BLOCK_FRAMES,
            self._device["index"],
            channels=self._n_channels,
            dtype="float32",
            callback=self._on_block,
        )
        desk.counted.wait()
        blocks = self._blocks(desk.tally.played)
        with self._stream:
            while not desk.closed.wait(0.05):
                _require_active(self._stream)
                while not self._ready.full() and (block := next(blocks, None)):
                    self._ready.put(block)

    def _on_block(self, out: np.ndarray, _: int, times: Any, status: Any) -> None:
        now, desk = time.perf_counter(), self._desk
        out.fill(0)
        is_held = desk.paused or desk.stopping.is_set() or not desk.checked.is_set()
        if is_held or self._ready.empty():
            self._starts.clear()
            return
        segment, position, is_end, samples = self._ready.get()
        out[: len(samples)] = samples
        if status.output_underflow and self._starts:
            desk.notice(f"The sound broke off for a moment, {position:.1f} s into its file.")
        if status.output_underflow or position <= 0:
            self._starts.clear()
        if position >= 0:
            reaches = now + _latency(times.outputBufferDacTime - times.currentTime, self._stream)
            self._starts.append(reaches - position)
            end = position + len(samples) / self._sfreq
            desk.deliver(Played(segment, end, median(self._starts) + end, is_end))

    def _blocks(self, played: Played | None) -> Iterator[tuple[int, float, bool, np.ndarray]]:
        """Segment, seconds into it, whether it ends, and (frames, channels). Silence is at -1 s."""
        silence = np.zeros((0, self._n_channels), np.float32)
        first = played.segment + played.is_end if played else 0
        for segment, file in enumerate(self._files[first:], first):
            done = played.position if played and played.segment == segment else 0.0
            for _ in range(
                round(self._silence_between * self._sfreq / _BLOCK_FRAMES) * bool(segment)
            ):
                yield segment, -1.0, False, silence
            held, n_given = silence, 0
            for samples in self._resampled(file, done):
                held = np.vstack([held, samples])
                while len(held) > _BLOCK_FRAMES:
                    yield segment, done + n_given / self._sfreq, False, held[:_BLOCK_FRAMES]
                    held, n_given = held[_BLOCK_FRAMES:], n_given + _BLOCK_FRAMES
            yield segment, done + n_given / self._sfreq, True, held

    def _resampled(self, file: AudioFile, start: float) -> Iterator[np.ndarray]:
        resampler = soxr.ResampleStream(file.sfreq, self._sfreq, self._n_channels)
        for samples in file.frames(_READ_SECONDS, start):
            if file.n_channels != self._n_channels:
                samples = np.tile(file.mono(samples)[:, np.newaxis], self._n_channels)
            yield resampler.resample_chunk(samples)
        yield resampler.resample_chunk(np.zeros((0, self._n_channels), np.float32), last=True)
