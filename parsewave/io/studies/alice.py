"""The public Alice data set: its BrainVision, FieldTrip and BIDS releases.

In nine recordings the first marker is missing. The released timings count markers, so there each
segment's words lie on the next segment's audio. Here they are moved back, unless the authors'
analysis is being followed.
"""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from parsewave.eeg.preparation import LabIca
from parsewave.errors import InputError
from parsewave.io.run_description import RunSettings, SegmentSettings
from parsewave.io.studies.bids import bids_recordings, entity, events_of
from parsewave.io.studies.stories import read_story
from parsewave.io.studies.study import Run, Story, Study
from parsewave.io.tables import read_table
from parsewave.io.word_table import read_words
from parsewave.speech.words import Word

TABLE, TASK, SFREQ = "AliceChapterOne-EEG.csv", "alicelistening", 500
DELAYS = [0.06] + [0.05] * 11
"""Seconds from each segment's marker to its audio."""
_STORY, _N_ORDERS = "alice", 2150
_SECOND_SEGMENT_IS_LONGER_THAN = 59.2  # the first lasts 57.5 s, and the second 60.8 s
# From each segment's start to its first word. The BIDS events do not say.
_FIRST_ONSETS = np.array([23, 240, 240, 200, 281, 162, 294, 171, 217, 526, 138, 115]) / SFREQ
# The `Order` of each word that follows . ! or ? in the book. The releases lack the text.
_SENTENCE_STARTS = np.array(
    """1 58 114 143 145 259 280 324 358 411 467 486 495 513 518 521 529 543 554 635 657 661 671 688
    729 754 761 773 788 791 803 813 817 829 832 840 865 872 896 926 987 1029 1067 1107 1152 1218
    1262 1297 1352 1363 1374 1401 1484 1507 1618 1663 1677 1714 1757 1765 1795 1896 1919 1983 1998
    2011 2048 2096 2108""".split(),
    int,
)
_PUBLISHED_FILES = {
    "published_rnng": "alice180-predictors-rnng.csv",
    "published_rnng_nocomp": "alice180-predictors-rnng-nocomp.csv",
}


def is_alice(folder: Path) -> bool:
    return bool(bids_recordings(folder, TASK) or (_find(folder, TABLE) and _signals(folder)))


def read_alice_study(folder: Path, text: Path | None, as_published: bool) -> Study:
    study, in_bids = Study(), bids_recordings(folder, TASK)
    if in_bids and as_published:
        raise InputError("The authors' analysis needs proc/*.mat, which the BIDS release lacks.")
    text = text or _find(folder, "chapter1.txt")
    story = _story_from_events(in_bids, text) if in_bids else story_from_table(folder, text)
    if as_published:
        story = replace(story, words=_with_published_metrics(folder, story.words, study))
    study.stories[_STORY] = story

    for path in in_bids or _signals(folder):
        participant = study.participant(f"sub-{entity(path, 'sub')}" if in_bids else path.stem)
        try:
            if in_bids:
                run = Run(path, _STORY, onsets=_realigned(story.words, _event_times(path)))
            elif as_published:
                run = _published_run(path, story.words, _read_proc(folder, path))
            elif path.suffix == ".mat":
                run = Run(
                    path,
                    _STORY,
                    onsets=_realigned(story.words, proc_times(_read_proc(folder, path))),
                )
            else:
                run = Run(path, _STORY)
            participant.runs.append(run)
        except InputError as error:
            participant.problem = str(error)
    return study


def _find(folder: Path, name: str) -> Path | None:
    return next(iter(sorted([*folder.glob(name), *folder.glob(f"*/{name}")])), None)


def _signals(folder: Path) -> list[Path]:
    """BrainVision where a listener has both."""
    found = {
        path.stem: path
        for suffix in ("mat", "vhdr")
        for pattern in ("", "*/")
        for path in folder.glob(f"{pattern}S[0-9][0-9].{suffix}")
        if path.parent.name != "proc"
    }
    return [found[name] for name in sorted(found)]


def story_from_table(folder: Path, text: Path | None) -> Story:
    sounds = [_find(folder, f"DownTheRabbitHoleFinal_SoundFile{n}.wav") for n in range(1, 13)]
    segments = [
        SegmentSettings(name=str(number), delay=delay, audio=sound if all(sounds) else None)
        for number, (delay, sound) in enumerate(zip(DELAYS, sounds, strict=True), 1)
    ]
    story = read_story(RunSettings(words=_find(folder, TABLE), text=text, segments=segments), "en")
    return story if text else _with_sentences(story)


def _story_from_events(recordings: list[Path], text: Path | None) -> Story:
    """From the fullest events file. Its frequencies and sound power have faults, and are left."""
    tables = [path for path in map(events_of, recordings) if path.is_file()]
    fullest = max(tables, key=lambda path: path.stat().st_size, default=events_of(recordings[0]))
    words, starts = [], dict[str, float]()
    for word in read_words(fullest, "en", text):
        start = starts.setdefault(word.segment, word.onset - _FIRST_ONSETS[int(word.segment) - 1])
        values = {"Order": word.values["word_index"], "sentence": word.values["sentence_id"]}
        words.append(replace(word, onset=word.onset - start, values=values))
    return Story(words) if text else _with_sentences(Story(words))


def _with_sentences(story: Story) -> Story:
    numbers = np.searchsorted(_SENTENCE_STARTS, [w.values["Order"] for w in story.words], "right")
    starts = np.diff(numbers, prepend=0) > 0
    words = [replace(w, starts_sentence=bool(s)) for w, s in zip(story.words, starts, strict=True)]
    return replace(story, words=words)


def _event_times(recording: Path) -> dict[float, float]:
    """By `Order`. The release counts samples from 1, so its times are one sample late."""
    table = read_table(events_of(recording), ["onset"])
    pairs = zip(table.numbers("word_index"), table.numbers("onset"), strict=True)
    return {order: onset - 1 / SFREQ for order, onset in pairs}


def _read_proc(folder: Path, signal: Path) -> dict[str, Any]:
    if not (path := _find(folder, f"proc/{signal.stem}.mat")):
        raise InputError(f"There is no proc/{signal.stem}.mat, which holds the timings.")
    try:
        return dict(loadmat(path, simplify_cells=True)["proc"])
    except (ValueError, KeyError, OSError) as error:
        raise InputError(f"{path} cannot be read: {error!r}") from None


def proc_times(proc: dict[str, Any]) -> dict[float, float]:
    """Each row's time in seconds from the first sample, by `Order`, which is the last column."""
    return {row[-1]: (row[0] - row[2] - 1) / SFREQ for row in proc["trl"].tolist()}


def segment_starts(words: list[Word], times: dict[float, float]) -> dict[str, float]:
    """When each segment's audio really began, from the released word times."""
    offsets: dict[int, list[float]] = {}
    for word in words:
        if word.values["Order"] in times:
            offsets.setdefault(int(word.segment), []).append(
                times[word.values["Order"]] - word.onset
            )
    # The released times were rounded up to a sample.
    starts = {
        n: math.floor(np.median(found) * SFREQ + 1e-3) / SFREQ for n, found in offsets.items()
    }
    if starts.get(2, -math.inf) - starts.get(1, 0) > _SECOND_SEGMENT_IS_LONGER_THAN:
        starts = {n + 1: start - DELAYS[n - 1] + DELAYS[n] for n, start in starts.items() if n < 12}
    return {str(number): start for number, start in starts.items()}


def _realigned(words: list[Word], times: dict[float, float]) -> list[float]:
    starts = segment_starts(words, times)
    return [starts.get(word.segment, math.nan) + word.onset for word in words]


def _published_run(path: Path, words: list[Word], proc: dict[str, Any]) -> Run:
    times, ica, rejections = proc_times(proc), proc["ica"], proc["rejections"]
    kept = set(proc["trl"][np.atleast_1d(rejections["final"]["trialpicks"]).astype(int) - 1, -1])
    orders = [word.values["Order"] for word in words]
    removed, unmixing = np.atleast_1d(ica["rejcomp"]).astype(int) - 1, ica["unmixing"]
    matrix = np.eye(unmixing.shape[1]) - np.linalg.pinv(unmixing)[:, removed] @ unmixing[removed]
    bads = [*np.atleast_1d(rejections["badchans"]), *np.atleast_1d(proc["impedence"]["bads"])]
    return Run(
        path,
        _STORY,
        onsets=[times.get(order, math.nan) for order in orders],
        rejected=frozenset(index for index, order in enumerate(orders) if order not in kept),
        bads=sorted({str(name) for name in bads if str(name).isdigit()}),
        ica=LabIca([str(name) for name in ica["topolabel"]], matrix, len(removed), True),
    )


def _with_published_metrics(folder: Path, words: list[Word], study: Study) -> list[Word]:
    """Row i of the authors' files is `Order` i. Empty rows count as 0, as they did for them."""
    columns: dict[str, list[float]] = {}
    for model, name in _PUBLISHED_FILES.items():
        if not (path := _find(folder, name)):
            raise InputError(f"Put the authors' {name}, from cnllab/alice-eeg-shared, in {folder}.")
        table, names = read_table(path, ["praatword"]), []
        if len(table.lines) != _N_ORDERS:
            raise InputError(
                f"{path} has {len(table.lines)} rows, and the authors' has {_N_ORDERS}."
            )
        for header in table.columns:
            # Their k is the word beam, a tenth of the paper's.
            if match := re.fullmatch(r"k_(\d+)(\w+)", header):
                names.append(f"{model}_k{match[1]}0_{match[2].replace('Hdelta', 'entropy_delta')}")
                columns[names[-1]] = table.numbers(header)
        study.metric_columns.append(names)
        if "lstm256Surprisal" in table.columns:
            columns["published_lstm_surprisal"] = table.numbers("lstm256Surprisal")
            study.metric_columns.append(["published_lstm_surprisal"])
    measured = []
    for word in words:
        row = {name: column[int(word.values["Order"]) - 1] for name, column in columns.items()}
        filled = {name: 0.0 if math.isnan(value) else value for name, value in row.items()}
        filled["published_missing"] = float(any(map(math.isnan, row.values())))
        measured.append(replace(word, values=word.values | filled))
    return measured
