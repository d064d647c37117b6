"""How the words found in audio are scored, by tests and benchmarks alike."""

from difflib import SequenceMatcher

import numpy as np
from nltk import edit_distance

from parsewave.speech.onsets import WordTracker
from parsewave.speech.tokens import normalise, tokenise
from tests.support import ALICE_TABLE, read_csv


def onset_errors(words, onsets):
    """Seconds by which each word that the table has is late; NaN if it was given no onset."""
    table = read_csv(ALICE_TABLE).query("Segment == 12")
    ours, theirs = ([tokenise(word)[0] for word in side] for side in (words, table.Word))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return np.array(
        [onsets[a + i] - table.onset.iloc[b + i] for a, b, n in blocks for i in range(n)]
    )


def word_error_rate(words, reference):
    """Substitutions, insertions and deletions per word of the reference, whatever the case."""
    ours, theirs = ([normalise(word.text) for word in side] for side in (words, reference))
    return edit_distance(ours, theirs) / len(theirs)


def listen(script, samples, sfreq, *, live=True, seconds=0.1):
    """The tracker's words, and how many seconds of audio it had when each became final."""
    tracker, size = WordTracker(script, sfreq, "en", live=live), round(seconds * sfreq)
    words, final_at = [], []
    for end in range(size, len(samples) + size, size):
        words += tracker.step(samples[end - size : end])
        final_at += [end / sfreq] * (len(words) - len(final_at))
    words += tracker.finish()
    return words, np.array(final_at + [len(samples) / sfreq] * (len(words) - len(final_at)))


def onsets_of(words):
    return np.array([word.onset for word in words])


def spliced(samples, sfreq, start, end, inserted=()):
    """The audio with the seconds from `start` to `end` replaced. An earlier `end` is a repeat."""
    parts = samples[: round(start * sfreq)], inserted, samples[round(end * sfreq) :]
    return np.concatenate(parts, dtype=np.float32)
