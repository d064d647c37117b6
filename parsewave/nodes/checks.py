"""The checks of `doctor`, which a live session makes too."""

import math
import shutil
import time
from pathlib import Path

import numpy as np

from parsewave.eeg.channels import Layout
from parsewave.eeg.quality import Finding, amplitudes, check_amplitude, check_timing, settle_scale
from parsewave.errors import InputError
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.streams import Stream, declared_scale
from parsewave.models.parser_settings import ParserSettings
from parsewave.speech.text import split_words

CHECK_SECONDS = 3.0
_SPEECH_SECONDS_PER_WORD = 0.34
_TRIAL_TEXT = "The keeper who had wound the old clock every night said that nobody would hear it."
_LONGEST_TRIAL_SECONDS = 2.0
_BYTES_BESIDE_SAMPLE = 48  # stamps, times and framing


def check_eeg(
    stream: Stream, layout: Layout, settings: StreamSettings, data: np.ndarray, stamps: np.ndarray
) -> tuple[list[Finding], np.ndarray]:
    """The findings on (samples, channels) as they were sent, and (channels,) volts per step."""
    findings, declared = [check_timing(stamps, layout.sfreq)], declared_scale(stream, settings)
    amplitude, is_eeg = amplitudes(data, layout.sfreq), np.array(layout.ch_types) == "eeg"
    is_eeg |= not is_eeg.any()
    try:
        scale = settle_scale(declared, amplitude, is_eeg)
    except InputError as error:
        failed = Finding("amplitude", "failed", str(error).rstrip("."))
        return [*findings, failed], np.nan_to_num(declared, nan=1e-6)
    guesses = scale[np.isnan(declared) & is_eeg]
    guessed = "" if not len(guesses) else "V" if guesses[0] == 1 else "µV"
    names = np.array(layout.ch_names)[is_eeg].tolist()
    return findings + check_amplitude((amplitude * scale)[is_eeg], names, guessed), scale


def check_disk(folder: Path, eeg: Stream | None, audio: Stream | None, seconds: float) -> Finding:
    """The EEG is written twice: to the journal as it comes, and to `eeg_raw.fif` at the end."""
    place = next(up for up in (folder.resolve(), *folder.resolve().parents) if up.exists())
    free = shutil.disk_usage(place).free
    text = f"{free / 1e9:.2f} GB free in {place}"
    if not eeg:
        return Finding("disk", "ok", text)
    width = 8 if eeg.dtype in ("double64", "int64") else 4
    per_second = eeg.sfreq * (2 * width * len(eeg.labels) + _BYTES_BESIDE_SAMPLE)
    room = free / (per_second + (8 * audio.sfreq if audio else 0))
    text += f", enough for about {room / 60:,.0f} minutes"
    if math.isfinite(seconds) and 2 * room < seconds:
        return Finding("disk", "failed", f"{text}; the session needs {seconds / 60:.0f}")
    return Finding("disk", "warning" if room < min(2 * seconds, 7200) else "ok", text)


def check_speed(settings: ParserSettings, language: str) -> Finding:
    from parsewave.models.metrics import WordMetrics

    metrics, began, n_words = WordMetrics(settings, language), time.perf_counter(), 0
    for n_words, word in enumerate(split_words(_TRIAL_TEXT), 1):  # noqa: B007
        metrics.step(word)
        if time.perf_counter() - began > _LONGEST_TRIAL_SECONDS:
            break
    per_word = (time.perf_counter() - began) / n_words + settings.extra_delay
    text = (
        f"{1000 * per_word:.0f} ms a word; speech has one every "
        f"{1000 * _SPEECH_SECONDS_PER_WORD:.0f}"
    )
    if per_word > 0.7 * _SPEECH_SECONDS_PER_WORD:
        return Finding(
            "parser", "warning", f"{text}. Results will lag, though they will not change"
        )
    return Finding("parser", "ok", text)
