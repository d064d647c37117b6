"""From markers and ticks to words, without any process or stream."""

import math
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsewave.io.markers import Cue, Marker
from parsewave.io.run_description import Segment
from parsewave.models.metrics import WordMetrics
from parsewave.models.parser_settings import ParserSettings
from parsewave.nodes.bus import append_to_topic
from parsewave.nodes.followers.segments import StartMarkers
from parsewave.nodes.messages import Tick
from parsewave.pipelines.word_rows import word_rows
from parsewave.speech.marked_words import MarkedWords
from parsewave.speech.text import split_words
from parsewave.speech.words import Word, WordDescriber


def plan_of(markers):
    segments = [
        Segment(name, [Word(f"{name}{n}", "a", name, n) for n in range(5)], Cue(0.5, marker))
        for name, marker in zip("abc", markers, strict=False)
    ]
    script = [word for segment in segments for word in segment.words]
    return SimpleNamespace(
        segments=segments, script=script, is_live=True, hears_pitch=False, config={"language": "en"}
    )


def heard(plan, sent):
    follower, events = StartMarkers(plan), [Marker(name, time) for time, name in sent.items()]
    events += [Tick(0, 0, time / 10) for time in range(400)]
    events.sort(key=lambda event: event.time if isinstance(event, Marker) else event.last_time)
    return [word for event in events for word in follower.step(event)], follower


@pytest.mark.parametrize(
    ("markers", "sent", "starts", "is_over"),
    [
        (["1", "2"], {1: "S  2", 10: "Stimulus/S  1"}, {1.5: "b0", 10.5: "a0"}, True),
        (["go", "go"], {1: "go", 1.01: "go", 10: "go"}, {1.5: "a0", 10.5: "b0"}, True),
        (["go", "go"], {1: "go", 3: "go"}, {1.5: "a0", 3.5: "a0"}, False),
        (["1", "2"], {1: "1", 20: "1", 30: "3"}, {1.5: "a0", 20.5: "a0"}, False),
    ],
)
def test_which_segment_a_marker_starts(markers, sent, starts, is_over):
    words, follower = heard(plan_of(markers), sent)
    assert {word.time: word.word.text for word in words if word.word.onset == 0} == starts
    assert (follower.is_over, bool(follower.awaited)) == (is_over, not is_over)


def test_words_that_were_cut_short_or_never_started_keep_their_rows(tmp_path):
    plan = plan_of(["1", "2", "3"])
    append_to_topic(tmp_path, "words", *heard(plan, {1: "1", 3: "2"})[0])
    rows = word_rows(tmp_path, plan)
    assert [row.word.text for row in rows] == [word.text for word in plan.script]
    assert [row.outcome.status for row in rows[2:5] + rows[10:]] == ["cut_short"] * 3 + [
        "no_marker"
    ] * 5


def test_word_markers_take_their_sentences_from_the_script_or_their_punctuation():
    def read(script, said):
        reader = MarkedWords(split_words(script))
        return [
            (w.text, w.starts_sentence, place)
            for w, place in filter(None, map(reader.step, said.split()))
        ]

    script = "The cat sat. It was very very warm there. Then the dog came."
    assert read(script, "the cat um sat then the dog") == [
        *[("the", True, 0), ("cat", False, 1), ("um", False, None), ("sat", False, 2)],
        *[("then", False, None), ("the", True, 10), ("dog", False, 11)],
    ]
    assert [starts for _, starts, _ in read("", "Dr. Who ran . She sat")] == [
        None,
        None,
        None,
        True,
        False,
    ]


@given(st.lists(st.text(max_size=12), max_size=6))
def test_no_marker_can_stop_the_parser(markers):
    reader, describer = MarkedWords([]), WordDescriber("en")
    metrics = WordMetrics(ParserSettings(models="lstm"), "en")
    for word, _ in filter(None, map(reader.step, [*markers, "½", "a-" * 40, "<b>", "'", "ǅ"])):
        assert math.isfinite(metrics.step(describer.step(word, None))["lstm_surprisal"])
