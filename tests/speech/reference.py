"""Onsets of Alice's segment 12, against the authors' table."""

from difflib import SequenceMatcher

import numpy as np

from parsewave.speech.tokens import tokenise
from tests.support import ALICE_TABLE, read_csv


def onset_errors(words, onsets):
    """Seconds by which each word that the table has is late; NaN if it was given no onset."""
    table = read_csv(ALICE_TABLE).query("Segment == 12")
    ours, theirs = ([tokenise(word)[0] for word in side] for side in (words, table.Word))
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return np.array(
        [onsets[a + i] - table.onset.iloc[b + i] for a, b, n in blocks for i in range(n)]
    )
