"""The words in an XDF file's own word or audio stream."""

from dataclasses import replace
from pathlib import Path

from parsewave.errors import InputError
from parsewave.io.recording_files import is_xdf, open_xdf
from parsewave.io.run_description import RunSettings
from parsewave.io.stream_settings import StreamSettings
from parsewave.io.streams import mono
from parsewave.io.word_table import read_transcript
from parsewave.speech.marked_words import MarkedWords
from parsewave.speech.onsets import track_onsets
from parsewave.speech.stream_times import StreamTimes, marked_samples
from parsewave.speech.words import Word


def read_stream_words(
    path: Path, streams: StreamSettings, run: RunSettings, language: str
) -> list[Word]:
    """Onsets are seconds from the first EEG sample, with `run.delay` in them."""
    if not is_xdf(path):
        raise InputError(f"Only an XDF file has word and audio streams, and {path} is not one.")
    recording, file = open_xdf(path, streams)
    script = read_transcript(run.text) if run.text else None
    if streams.words:
        reader = MarkedWords(script or [])
        marked = ((reader.step(marker.name), marker.time) for marker in file.word_markers())
        words = [replace(found[0], onset=time) for found, time in marked if found]
    else:
        sfreq, samples, times = file.audio()
        clock, marks = StreamTimes(sfreq), marked_samples(len(times), sfreq)
        clock.step(len(times), marks, times[marks])
        size = round(sfreq)
        blocks = (mono(samples[start : start + size]) for start in range(0, len(samples), size))
        words = [
            replace(word, onset=clock.time_at(word.onset), offset=clock.time_at(word.offset))
            for heard in track_onsets(script, blocks, sfreq, language, f"the audio of {path}")
            for word in heard
        ]
    if not words:
        raise InputError(f"The stream '{streams.words or streams.audio}' of {path} has no words.")
    shift = recording.seconds_at(0.0) + run.delay
    return [replace(w, onset=w.onset + shift, offset=w.offset + shift) for w in words]
