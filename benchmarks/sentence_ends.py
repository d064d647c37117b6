"""Fits the rule for sentence ends on half of Alice's first chapter, and scores it on the rest.

The times are the reader's, as corrected by Brennan. A semicolon or colon counts as an end.
"""

import re
from dataclasses import replace

import numpy as np
import statsmodels.api as sm

from parsewave.io.audio import AudioFile
from parsewave.io.word_files import read_word_file
from parsewave.io.word_table import read_script, words_from_table
from parsewave.models.sentence_ends import SentenceEnds
from parsewave.resources import shipped
from parsewave.speech.text import split_words
from parsewave.speech.words import describe_words
from tests.support import DATA

# A missed end does a parser more harm than one too many, so odds of 1 to 2 are enough.
SHIFT = np.log(2)
# This reader pauses at length, so the fit also sees the pauses shortened.
PAUSE_SHARES = (1, 0.75, 0.5)


def alice():
    printed = (DATA / "alice/chapter1.txt").read_text("utf-8")
    text = re.sub(r"[;:](\W*\w)", lambda clause: "." + clause[1].upper(), printed)
    grid = DATA / "alice/textgrids/DownTheRabbitHoleFinal_exp120_pad_1.TextGrid"
    return words_from_table(read_word_file(grid), "en", split_words(text))


def demo():
    story = shipped("replay_data")
    steps = AudioFile(story / "story.ogg").track(read_script(story / "story.txt"), "en")
    return [word for words in steps for word in words]


def fit(words):
    """Weights for pauses alone, and with the parser."""
    ends = SentenceEnds("rnng", "en")
    rows = np.array([(ends.step(word).starts_sentence, 1, *ends.evidence) for word in words])[1:]
    rows = np.vstack([rows * [1, 1, share, 1] for share in PAUSE_SHARES])
    alone, both = (sm.Logit(rows[:, 0], rows[:, 1:n]).fit(disp=0).params for n in (3, 4))
    return (alone[0] + SHIFT, alone[1], 0), (both[0] + SHIFT, *both[1:])


def score(name, found, words):
    ours, true = (np.array([w.starts_sentence for w in side[1:]]) for side in (found, words))
    hits = np.sum(ours & true)
    print(
        f"  {name}: {hits} of {true.sum()} ends found, {ours.sum() - hits} false, "
        f"F1 {2 * hits / (ours.sum() + true.sum()):.2f}"
    )


if __name__ == "__main__":
    chapter = alice()
    middle = next(i for i in range(len(chapter) // 2, len(chapter)) if chapter[i].starts_sentence)
    alone, both = fit(chapter[:middle])
    print("Weights:", np.round(both, 2))
    for title, words in [("Alice, second half", chapter[middle:]), ("The demo", demo())]:
        print(title)
        unmarked = [replace(word, starts_sentence=None, lead="") for word in words]
        score("pauses over 0.5 s", describe_words(unmarked, "en"), words)
        score("pauses, fitted", list(map(SentenceEnds("rnng", "en", alone).step, unmarked)), words)
        score("with the parser", list(map(SentenceEnds("rnng", "en").step, unmarked)), words)
