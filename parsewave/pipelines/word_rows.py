"""Accounts for every word of a session: those that were heard, and those of the script that
were not."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from parsewave.nodes.bus import read_topic
from parsewave.nodes.messages import HeardWord, Outcome, Plan
from parsewave.speech.words import Word, describe_words, with_metrics
from parsewave.status import Status


class WordRow(NamedTuple):
    word: Word
    time: float
    outcome: Outcome
    place: int | None


def word_rows(journal: Path, plan: Plan) -> list[WordRow]:
    """In the order of hearing. An unheard word follows the one before it in the script."""
    heard: list[HeardWord] = list(read_topic(journal, "words"))
    outcomes = [result for result in read_topic(journal, "results") if isinstance(result, Outcome)]
    hearings = list(dict.fromkeys(word.hearing for word in heard))
    void = {hearings[hearings.index(word.hearing) - 1] for word in heard if word.replaces}
    # The regression filled in the same next-word frequencies.
    words = describe_words([word.word for word in heard], plan.config["language"])
    rows = []
    for each, word, metrics, outcome in zip_longest(
        heard, words, read_topic(journal, "metrics"), outcomes
    ):
        outcome = outcome or _unused(Status.SESSION_ENDED)
        if each.hearing in void:
            outcome = replace(outcome, status=Status.RESTARTED.value, worst_channel=None)
        word = with_metrics(word, metrics.values) if metrics else word
        rows.append(WordRow(word, each.time, outcome, each.place))
    counted = {each.place: row for row, each in enumerate(heard) if each.hearing not in void}
    following = _unheard(plan, counted, len(rows))
    return [
        *following[-1],
        *(each for number, row in enumerate(rows) for each in [row, *following[number]]),
    ]


def _unheard(plan: Plan, row_of: dict[int | None, int], n_rows: int) -> dict[int, list[WordRow]]:
    """By the row that they follow."""
    script = describe_words(plan.script, plan.config["language"])
    following: dict[int, list[WordRow]] = defaultdict(list)
    last_row, first = (
        max((row for place, row in row_of.items() if place is not None), default=-1),
        0,
    )
    for segment in plan.segments:
        places, first = range(first, first + len(segment.words)), first + len(segment.words)
        heard = [place for place in places if place in row_of]
        is_cued = plan.is_live and bool(segment.cue and segment.cue.marker)
        anchor = row_of[heard[0]] - 1 if heard else n_rows - 1
        for place in places:
            if place in row_of:
                anchor = row_of[place]
                continue
            if not heard:
                status = Status.NO_MARKER if is_cued else Status.SESSION_ENDED
            elif place < heard[-1]:
                status = Status.NO_ONSET
            else:
                status = Status.CUT_SHORT if anchor < last_row else Status.SESSION_ENDED
            following[anchor].append(WordRow(script[place], math.nan, _unused(status), place))
    return following


def _unused(status: Status) -> Outcome:
    return Outcome(status.value, None, None, None)
