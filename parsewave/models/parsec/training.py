"""Trains one module in torch, by Programmed Constructive Learning."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from parsewave.errors import InputError
from parsewave.models.parsec import network
from parsewave.models.parsec.lessons import (
    NO_ANSWER,
    Labelled,
    Lessons,
    Words,
    labels_in,
    lessons_from,
    practice,
    sequences_of,
)
from parsewave.models.parsec.lexicon import Lexicon
from parsewave.models.parsec.modules import MODULES, MOOD, WHOLE, Module
from parsewave.models.parsec.network import Operations, UnitType, Wiring
from parsewave.models.parsec.parses import Parse
from parsewave.models.parsec.settings import ParsecSettings
from parsewave.models.parsec.stored import StoredModule
from parsewave.models.training import has_bfloat16

TORCH = Operations(
    lambda rows, index: rows.index_select(0, torch.from_numpy(index)),
    torch.relu,
    torch.maximum,
    torch.cat,
)
_ROLE_HINT = 0.5  # the weight of a second task, naming the block's role; it is not kept
_WEIGHT_DECAY = 0.1
_USUAL_SHARE, _MOST_BATCH_GROWTH = 0.2, 3
_CHECKED_ITEMS = 20_000
_NOISE_POOL = 2**22


@dataclass(frozen=True)
class Course:
    """What the six modules all learn from."""

    examples: list[Parse]
    held_out: list[Parse]
    lexicon: Lexicon
    settings: ParsecSettings


def train_module(course: Course, words: Words, name: str) -> StoredModule:
    module = MODULES[name]
    settings = course.settings.for_mood() if module is MOOD else course.settings

    def sequences(parses: list[tuple[Parse, bool]]) -> list[Labelled]:
        return [
            sequence
            for parse, finished in parses
            for sequence in sequences_of(module, parse, finished, words, settings.head_copy)
        ]

    practised = sequences(practice(course.examples, course.lexicon, settings))
    labels = labels_in(labels for _, labels, _ in practised)
    roles = labels_in(roles for _, _, roles in practised)
    lessons = lessons_from(practised, labels, roles)
    held_out = lessons_from(sequences([(p, True) for p in course.held_out]), labels, roles)
    del practised
    trainer = Trainer(module, settings, words, lessons, len(labels), len(roles))
    trainer.train(held_out)
    weights = trainer.learned()
    if not all(np.abs(weight).max() < np.finfo(np.float16).max for weight in weights.values()):
        raise InputError(f"Training {name} diverged. Lower parsec.learning_rate.")
    return StoredModule(labels, trainer.units_in_use(), weights)


class Trainer:
    def __init__(
        self,
        module: Module,
        settings: ParsecSettings,
        words: Words,
        lessons: Lessons,
        n_labels: int,
        n_roles: int,
    ) -> None:
        self._module, self._settings, self._words, self._lessons = module, settings, words, lessons
        self._random = np.random.default_rng([settings.seed, list(MODULES).index(module.name)])
        self._shared = settings.shared_weights or not module.transforms
        self._series = module.series if self._shared else (WHOLE,)
        self._most_units = self._scaled(settings.units) * len(module.series) // len(self._series)
        self._units = dict.fromkeys(self._series, 0)
        self._weights = self._initial_weights(n_labels, n_roles)
        self._optimiser = torch.optim.AdamW(
            self._weights.values(),
            settings.learning_rate,
            betas=(0.9, 0.98),
            weight_decay=_WEIGHT_DECAY,
            fused=True,
        )
        self._batches = self._endless_batches()
        kept = self._random.random(_NOISE_POOL, np.float32) >= settings.dropout
        self._noise = torch.from_numpy(kept / np.float32(1 - settings.dropout))
        # Questions are rare in text. Training against their share makes the moods equally likely.
        given = lessons.answers[:, 0]
        shares = np.bincount(given[given != NO_ANSWER], minlength=n_labels) / len(given)
        self._prior = torch.tensor(np.log(shares) * (module is MOOD), dtype=torch.float32)
        # For the same reason, its batches grow until each has some of every mood.
        rarity = _USUAL_SHARE * shares.sum() / shares.min() if module is MOOD else 1
        self._batch_items = round(settings.batch_items * np.clip(rarity, 1, _MOST_BATCH_GROWTH))

    def train(self, held_out: Lessons) -> None:
        n_updates = self._scaled(self._settings.final_updates)
        if self._settings.constructive:
            self._grow(held_out)
        else:
            self._units = dict.fromkeys(self._series, self._most_units)
            trials = len(self._series) * self._most_units / self._settings.units_per_trial
            n_updates += round(trials * self._settings.updates_per_trial)
        for done in range(n_updates):
            self._update(min(1, (done + 1) / 20, 1.5 * (1 - done / n_updates)))

    def _grow(self, held_out: Lessons) -> None:
        """Add units of a type while they help, then go on to the next; stop short of no errors."""
        settings, best = self._settings, np.inf
        for unit_type in self._series:
            while (before := self._units[unit_type]) < self._most_units:
                added = min(settings.units_per_trial, self._most_units - before)
                for done in range(settings.updates_per_trial):
                    joined = min(added, 1 + 2 * done * added // settings.updates_per_trial)
                    self._units[unit_type] = before + joined
                    self._update(1)
                loss, error = self._check(held_out)
                if error <= settings.stop_error:
                    return
                helped, best = loss < best * (1 - settings.least_gain), min(best, loss)
                if not helped:
                    break

    def units_in_use(self) -> dict[str, int]:
        return {unit_type.name: n for unit_type, n in self._units.items() if n}

    def learned(self) -> dict[str, np.ndarray]:
        weights = self._weights_in_use() | ({"prior": self._prior} if self._module is MOOD else {})
        return {name: w.detach().numpy().copy() for name, w in weights.items() if name != "hint"}

    def _scaled(self, number: int) -> int:
        return max(1, round(number * self._module.size))

    def _initial_weights(self, n_labels: int, n_roles: int) -> dict[str, torch.Tensor]:
        width = max(16, self._scaled(self._settings.width))
        word_width = width * 2 // 3
        n_inputs = self._module.n_slots * word_width + self._module.n_flags
        if not self._shared:
            n_positions = int(self._lessons.lengths.max())
            n_inputs, n_labels, width = n_inputs * n_positions, n_labels * n_positions, width * 4

        def normal(*shape: int, scale: float = 0) -> np.ndarray:
            return self._random.normal(0, scale or shape[0] ** -0.5, shape)

        weights = {
            "features": normal(len(self._words.features), word_width, scale=0.05),
            "input": normal(n_inputs, width),
            "input_bias": np.zeros(width),
            "output": normal(width, n_labels),
            "output_bias": np.zeros(n_labels),
            "hint": normal(width, max(1, n_roles)),
        }
        for unit_type in self._series:
            weights |= {
                f"{unit_type.name}.reads": normal(unit_type.span * width, self._most_units),
                f"{unit_type.name}.bias": np.zeros(self._most_units),
                # A new unit changes nothing until it has learned something.
                f"{unit_type.name}.writes": np.zeros((self._most_units, width)),
            }
        return {
            name: torch.tensor(weight, dtype=torch.float32, requires_grad=True)
            for name, weight in weights.items()
        }

    def _types_in_use(self) -> list[UnitType]:
        return [unit_type for unit_type, n_units in self._units.items() if n_units]

    def _weights_in_use(self) -> dict[str, torch.Tensor]:
        weights = {name: weight for name, weight in self._weights.items() if "." not in name}
        for name, n_units in self.units_in_use().items():
            for part, axis in (("reads", 1), ("bias", 0), ("writes", 0)):
                weights[f"{name}.{part}"] = self._weights[f"{name}.{part}"].narrow(axis, 0, n_units)
        return weights

    def _endless_batches(self) -> Iterator[Lessons]:
        while True:
            order = self._random.permutation(len(self._lessons.lengths))
            yield from self._lessons.batches(self._batch_items, order)

    def _dropped_out(self, values: torch.Tensor) -> torch.Tensor:
        """Drawing a fresh mask would take longer than the products do."""
        if (size := values.numel()) >= _NOISE_POOL:
            return functional.dropout(values, self._settings.dropout)
        start = self._random.integers(_NOISE_POOL - size)
        return values * self._noise[start : start + size].view(values.shape).to(values.dtype)

    def _inputs(self, rows: np.ndarray, noisy: bool) -> torch.Tensor:
        """(items, inputs). In training a rare word often passes for one that the lexicon lacks."""
        slots, flags = np.split(rows, [self._module.n_slots], axis=1)
        numbers, places = np.unique(slots, return_inverse=True)
        if noisy:
            counts, rare = self._words.counts[numbers], self._settings.rare_count
            unlisted = (numbers > 0) & (self._random.random(len(numbers)) * (rare + counts) < rare)
            numbers = numbers + unlisted * len(self._words)
        table = self._words.table[numbers]
        present = table >= 0
        if noisy:
            present &= self._random.random(table.shape) >= self._settings.dropout / 2
        counts = present.sum(axis=1)
        vectors = functional.embedding_bag(
            torch.from_numpy(table[present]),
            self._weights["features"],
            torch.from_numpy(np.cumsum(counts) - counts),
            mode="sum",
        )
        in_slots = TORCH.take(vectors, places.ravel()).reshape(len(rows), -1)
        in_slots = self._dropped_out(in_slots) if noisy else in_slots
        return torch.cat([in_slots, torch.from_numpy(flags).float()], dim=1)

    def _scores(self, batch: Lessons, noisy: bool) -> tuple[torch.Tensor, torch.Tensor | None]:
        """(items, labels) logits, and those of the blocks' roles."""
        inputs, weights = self._inputs(batch.rows, noisy), self._weights_in_use()
        series, operations = self._types_in_use(), TORCH
        if noisy:
            operations = TORCH._replace(relu=lambda drive: self._dropped_out(torch.relu(drive)))
        is_large = self._settings.width >= 64  # below that, casting costs more than it saves
        with torch.autocast("cpu", torch.bfloat16, is_large and has_bfloat16(inputs.device)):
            if not self._shared:
                scores = network.scores_without_sharing(
                    weights, series, inputs, batch.lengths, operations
                )
                return scores.float(), None
            wiring = Wiring.of(batch.lengths)
            states = network.final_states(weights, series, inputs, wiring, operations)
            return network.label_scores(weights, states) + self._prior, states @ weights["hint"]

    def _update(self, rate: float) -> None:
        batch = next(self._batches)
        scores, hints = self._scores(batch, noisy=True)
        labels, roles = torch.from_numpy(batch.answers).T
        doubt = min(0.5, self._settings.smoothing * scores.shape[1])
        loss = functional.cross_entropy(
            scores, labels, ignore_index=NO_ANSWER, label_smoothing=doubt
        )
        if penalty := self._settings.weight_penalty:
            loss = loss + penalty * sum(w.square().sum() for w in self._weights_in_use().values())
        if hints is not None and (roles != NO_ANSWER).any():
            hint_loss = functional.cross_entropy(hints.float(), roles, ignore_index=NO_ANSWER)
            loss = loss + _ROLE_HINT * hint_loss
        self._optimiser.param_groups[0]["lr"] = rate * self._settings.learning_rate
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    @torch.no_grad()
    def _check(self, held_out: Lessons) -> tuple[float, float]:
        """The loss and error rate on held-out parses or, without any, on noisy practice."""
        lessons = held_out if len(held_out.lengths) else self._lessons
        fixed = np.random.default_rng(0)
        n_items = min(_CHECKED_ITEMS, 10 * self._settings.batch_items)
        batch = next(lessons.batches(n_items, fixed.permutation(len(lessons.lengths))))
        own, self._random = self._random, fixed  # the same noise at every check
        scores, _ = self._scores(batch, noisy=lessons is not held_out)
        self._random = own
        labels = torch.from_numpy(batch.answers[:, 0])
        scores, labels = scores[labels != NO_ANSWER], labels[labels != NO_ANSWER]
        error = (scores.argmax(dim=1) != labels).float().mean()
        return float(functional.cross_entropy(scores, labels)), float(error)
