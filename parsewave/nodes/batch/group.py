"""The participants who were fitted, and their stored results lined up for the group tests."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from parsewave.eeg.channels import Layout
from parsewave.errors import InputError
from parsewave.io.studies.study import Participant, Story
from parsewave.nodes.batch.cache import Stored
from parsewave.nodes.batch.listener import SHUFFLED, in_condition
from parsewave.stats.draws import Cell
from parsewave.stats.terms import Term


class Member(NamedTuple):
    name: str
    group: str
    runs: list[tuple[str, str]]
    """Each one's story and condition."""
    stored: Stored
    arrays: frozenset[str]
    channels: list[int]
    """Where the group's channels are among this participant's."""


class Effect(NamedTuple):
    """One thing that is tested: a term, or its difference between two conditions or groups."""

    word_class: str
    term: Term
    contrast: tuple[str, str] | None = None

    @property
    def name(self) -> str:
        return self.term.name + (": {} - {}".format(*self.contrast) if self.contrast else "")


class Predictors(NamedTuple):
    """One story's words of one class."""

    rows: np.ndarray
    """(words,) their places in the story."""
    columns: dict[str, np.ndarray]

    def matrix(self, names: list[str]) -> np.ndarray:
        absent = np.full(len(self.rows), np.nan)
        return (
            np.array([self.columns.get(name, absent) for name in names])
            .reshape(len(names), len(absent))
            .T
        )


def predictors_of(story: Story, word_class: str) -> Predictors:
    rows = [row for row, word in enumerate(story.words) if word.word_class == word_class]
    columns = {
        name: np.array([story.words[row].values[name] for row in rows], float)
        for name in story.words[0].values
    }
    return Predictors(np.array(rows, int), columns)


@dataclass(frozen=True)
class Group:
    members: list[Member]
    layout: Layout
    """The channels that all of them have."""
    predictors: dict[str, dict[str, Predictors]]
    """By word class, then story."""

    def is_between(self, effect: Effect) -> bool:
        return effect.contrast is not None and any(m.group in effect.contrast for m in self.members)

    def sides(self, effect: Effect) -> np.ndarray | None:
        """(members,) +1, -1 or 0 for a contrast of groups; else None."""
        if not (effect.contrast and self.is_between(effect)):
            return None
        first, second = effect.contrast
        return np.array([(m.group == first) - (m.group == second) for m in self.members], float)

    def betas(self, effect: Effect, less_shuffled: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """(present, times, channels) coefficients, and (members,) who is present."""
        names, sides = [effect.term.name], self.sides(effect)
        if effect.contrast and sides is None:
            names = [in_condition(effect.term.name, condition) for condition in effect.contrast]
        elif less_shuffled and not effect.contrast:
            names.append(SHUFFLED + effect.term.name)
        keys = [f"beta/{effect.word_class}/{name}" for name in names]
        present = np.array([m.arrays.issuperset(keys) for m in self.members]) & (
            sides is None or sides != 0
        )
        values = []
        for member in (m for m, is_in in zip(self.members, present, strict=True) if is_in):
            first, *second = (member.stored[key][:, member.channels] for key in keys)
            values.append(first - second[0] if second else first)
        return np.array(values), present

    def cells(
        self,
        effect: Effect,
        term: Term,
        pooled: Callable[[str, str], tuple[np.ndarray, np.ndarray] | None],
    ) -> list[list[Cell]]:
        """For each side of the effect, its stories. `pooled` takes a story and a level."""
        return [
            [
                Cell(
                    predictors.matrix([term.target])[:, 0], predictors.matrix(term.controls), *found
                )
                for story, predictors in self.predictors[effect.word_class].items()
                if (found := pooled(story, level))
            ]
            for level in effect.contrast or [""]
        ]

    def pool(
        self, kind: str, word_class: str, story: str, level: str
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Each word's number of listeners and mean `eeg` or `roi`, in a condition or group (or in
        all, if `level` is empty). One run is in memory at a time."""
        rows = self.predictors[word_class][story].rows
        counts, total = np.zeros(len(rows)), None
        for member in self.members:
            for number, (heard, condition) in enumerate(member.runs):
                if heard != story or level not in ("", condition, member.group):
                    continue
                if not len(used := member.stored[f"rows/{number}/{word_class}"]):
                    continue
                values = member.stored[f"{kind}/{number}/{word_class}"]
                if kind == "eeg":
                    values = values.take(member.channels, axis=2).astype(np.float32)
                total = (
                    np.zeros((len(rows), *values.shape[1:]), values.dtype)
                    if total is None
                    else total
                )
                values -= values.mean(axis=0)
                total[np.searchsorted(rows, used)] += values
                counts[np.searchsorted(rows, used)] += 1
        if total is None:
            return None
        return counts, (total.T / np.maximum(counts, 1).astype(total.dtype)).T


def gather(
    fitted: list[tuple[Participant, Stored]], stories: dict[str, Story], word_classes: list[str]
) -> tuple[Group, dict[str, dict[str, Any]], dict[str, str]]:
    """The group, each member's notes, and who is left out for being unlike most."""
    notes = {participant.name: stored.note() for participant, stored in fitted}
    sfreq = Counter(note["sfreq"] for note in notes.values()).most_common(1)[0][0]
    seen = Counter(key for note in notes.values() for key in note["channel_keys"])
    usual = {key for key, count in seen.items() if 2 * count >= len(notes)}
    unlike = {}
    for name, note in notes.items():
        if note["sfreq"] != sfreq:
            unlike[name] = (
                f"It is sampled at {note['sfreq']:g} Hz, and most others at {sfreq:g} Hz."
            )
        elif len(lacking := usual - set(note["channel_keys"])) > len(usual) / 3:
            unlike[name] = (
                f"It lacks {len(lacking)} of the {len(usual)} channels that most others have."
            )
    fitted = [
        (participant, stored) for participant, stored in fitted if participant.name not in unlike
    ]
    notes = {name: note for name, note in notes.items() if name not in unlike}
    shared = (
        set.intersection(*(set(note["channel_keys"]) for note in notes.values()))
        if notes
        else set()
    )
    if not shared:
        raise InputError("The participants have no channel in common.")
    first = notes[fitted[0][0].name]
    keys = [key for key in first["channel_keys"] if key in shared]
    members = [
        Member(
            participant.name,
            participant.group,
            [(run.story, run.condition) for run in participant.runs],
            stored,
            frozenset(notes[participant.name]["arrays"]),
            [notes[participant.name]["channel_keys"].index(key) for key in keys],
        )
        for participant, stored in fitted
    ]
    whole = Layout(
        sfreq,
        first["ch_names"],
        ["eeg"] * len(first["ch_names"]),
        members[0].stored["positions"],
        [],
    )
    predictors = {
        c: {name: predictors_of(story, c) for name, story in stories.items()} for c in word_classes
    }
    return Group(members, whole.subset(members[0].channels), predictors), notes, unlike
