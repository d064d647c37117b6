"""Training for all three language models: one processor, an epoch per step."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from parsewave.errors import InputError, ParsewaveError
from parsewave.models.architecture import Architecture, Kind
from parsewave.models.batches import NONE, Sentence, collate, lay_out
from parsewave.models.derivation import OPEN, SHIFT, Derivation
from parsewave.models.rnng import RNNG
from parsewave.models.training_settings import TrainingSettings
from parsewave.models.vocabulary import Vocabulary, build_vocabulary

_EVALUATION_BATCH_WORDS = 2000
_FEWEST_BATCHES = 31  # per epoch, so that a small treebank still gets enough updates


class Epoch(NamedTuple):
    number: int
    train_perplexity: float
    dev_perplexity: float
    words_per_cpu_second: float


class _SharedByTag(nn.Module):
    """Adds the vectors of a token's or class's parts of speech to its own.

    Its own is left out of a step with probability 1 - `keep`, so rare tokens lean on their tags.
    """

    def __init__(self, tag_shares: np.ndarray, width: int, keep: np.ndarray) -> None:
        super().__init__()
        self.keep: Tensor
        self.register_buffer("keep", torch.from_numpy(keep).float()[:, None], persistent=False)
        self.shares: Tensor
        self.register_buffer("shares", torch.from_numpy(tag_shares).float(), persistent=False)
        self.tag_vectors = nn.Parameter(0.1 * torch.randn(tag_shares.shape[1], width))

    def forward(self, own: Tensor) -> Tensor:
        if self.keep.min() < 1:
            own = own * (torch.bernoulli(self.keep) if self.training else self.keep)
        with torch.autocast(own.device.type, enabled=False):
            return torch.addmm(own, self.shares, self.tag_vectors)


class Trainer:
    """Keeps a running average of the weights; the best average on the dev trees is the result."""

    def __init__(
        self,
        kind: Kind,
        settings: TrainingSettings,
        language: str,
        train: list[Derivation],
        dev: list[Derivation],
    ) -> None:
        torch.manual_seed(settings.seed)
        self.settings = settings
        self.shape = Architecture(kind, settings.width, settings.layers, settings.split_hyphens)
        vocabulary = build_vocabulary(
            train, language, settings.min_count, is_open=settings.vocabulary == "open"
        )
        self.vocabulary = replace(vocabulary, labels=[]) if kind == "lstm" else vocabulary
        self.train = [lay_out(tree, self.vocabulary, kind) for tree in train]
        self.dev = [lay_out(tree, self.vocabulary, kind) for tree in known_labels(dev, vocabulary)]
        self.device = _device(settings.device)
        self.network = self._new_network(train).to(self.device)
        self.average = copy.deepcopy(self.network).eval()
        self.best: dict[str, Tensor] = {}
        self.history: list[Epoch] = []

        decay = settings.weight_decay
        matrices = {
            name: weight
            for name, weight in self.network.named_parameters()
            if name.startswith(("stack", "compose", "summary")) and weight.ndim == 2
        }
        others = [
            weight for name, weight in self.network.named_parameters() if name not in matrices
        ]
        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                matrices.values(), weight_decay=decay, ns_steps=3, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(others, weight_decay=decay, betas=(0.9, 0.99), fused=True),
        ]

    def _new_network(self, train: list[Derivation]) -> RNNG:
        vocabulary = self.vocabulary
        words = [step for tree in train for step in tree if step.kind == SHIFT]
        tags, tag = np.unique([step.tag for step in words], return_inverse=True)
        token, spelt = (
            np.concatenate([column[column != NONE] for column in columns])
            for columns in ([s.token for s in self.train], [s.spelt_token for s in self.train])
        )
        # Showing rare words as unseen ones now and then is what trains the stand-ins.
        self.forget = np.zeros(len(vocabulary.tokens))
        if vocabulary.is_open:
            self.forget = 0.25 / (0.25 + np.bincount(token, minlength=len(self.forget)))
            self.forget[[vocabulary.ids[name] for name in vocabulary.stand_in_frequency]] = 0.55
        counts = np.full((len(vocabulary.tokens), len(tags)), 1e-3)
        np.add.at(counts, (token, tag), 1 - self.forget[token])
        np.add.at(counts, (spelt, tag), self.forget[token])
        class_counts = np.add.reduceat(counts, vocabulary.class_starts[:-1])

        network = RNNG(self.shape, vocabulary, self.settings.dropout)
        for name, bias, table in [
            ("tokens", network.token_bias, counts),
            ("classes", network.class_bias, class_counts),
        ]:
            totals = table.sum(axis=1)
            bias.data.copy_(torch.from_numpy(np.log(totals) - np.log(totals).mean()))
            keep = totals / (totals + self.settings.rare_count)
            sharing = _SharedByTag(table / totals[:, None], self.shape.width, keep)
            parametrize.register_parametrization(network, name, sharing)
        return network

    @property
    def best_epoch(self) -> Epoch:
        return min(self.history, key=lambda epoch: epoch.dev_perplexity)

    @property
    def finished(self) -> bool:
        done = len(self.history)
        stalled = done and done - self.best_epoch.number >= self.settings.patience
        return bool(done >= self.settings.epochs or stalled)

    def step(self, progress: Callable[[float], None] = lambda share: None) -> Epoch:
        """Train for one epoch. Its randomness depends on the seed and its number alone."""
        settings, done, started = self.settings, len(self.history), time.process_time()
        torch.manual_seed(settings.seed * 100_003 + done)
        shuffled = [self.train[index] for index in torch.randperm(len(self.train)).tolist()]
        batches = _batches(
            shuffled, min(settings.batch_words, _n_words(shuffled) / _FEWEST_BATCHES)
        )
        total_loss = 0.0
        self.network.train()
        for index, sentences in enumerate(batches):
            n_steps = done * len(batches) + index + 1
            remaining = 1 - n_steps / (settings.epochs * len(batches))
            rate = settings.learning_rate * min(n_steps / 20, 1.0, 0.1 + 2 * remaining)
            total_loss += self._update(sentences, rate)
            memory = min(n_steps / 4 + 1, len(batches) * settings.epochs / 12 + 1)
            for mean, new in zip(self.average.parameters(), self.network.parameters(), strict=True):
                mean.data.lerp_(new.data, 1 / memory)
            progress((index + 1) / len(batches))
        n_words = _n_words(self.train)
        speed = n_words / (time.process_time() - started)
        dev_loss = total_loss_of(self.average, self.dev, self.shape.kind) / _n_words(self.dev)
        if not dev_loss < 700:
            raise ParsewaveError("Training diverged. Lower training.learning_rate.")
        epoch = Epoch(done + 1, math.exp(total_loss / n_words), math.exp(dev_loss), speed)
        self.history.append(epoch)
        if epoch is self.best_epoch:
            self.best = self._plain_weights()
        return epoch

    def _update(self, sentences: list[Sentence], rate: float) -> float:
        batch = collate(sentences, self.vocabulary, self.shape.kind, self.forget)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_bfloat16(self.device)):
            loss = self.network(batch)
        self.network.zero_grad()
        (loss / len(batch.tokens)).backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        return float(loss.detach())

    def _plain_weights(self) -> dict[str, Tensor]:
        weights = {**self.average.state_dict(), "tokens": self.average.tokens}
        weights["classes"] = self.average.classes
        return {
            name: weight.detach().cpu().clone()
            for name, weight in weights.items()
            if not name.startswith("parametrizations")
        }

    def state(self) -> dict[str, Tensor]:
        """Everything needed to go on after the last finished epoch."""
        parts = {
            "network": self.network.state_dict(),
            "average": self.average.state_dict(),
            "best": self.best,
        }
        for number, optimiser in enumerate(self.optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                parts[f"optimiser{number}:{index}"] = moments
        flat = {f"{part}/{key}": value for part in parts for key, value in parts[part].items()}
        flat["history/rows"] = torch.tensor(self.history, dtype=torch.float64)
        return {name: value.contiguous() for name, value in flat.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for name, value in state.items():
            part, key = name.split("/")
            parts.setdefault(part, {})[key] = value
        self.network.load_state_dict(parts["network"])
        self.average.load_state_dict(parts["average"])
        self.best = parts["best"]
        self.history = [Epoch(int(row[0]), *row[1:]) for row in parts["history"]["rows"].tolist()]
        for number, optimiser in enumerate(self.optimisers):
            saved = optimiser.state_dict()
            indices = saved["param_groups"][0]["params"]
            saved["state"] = {
                index: parts.get(f"optimiser{number}:{index}", {}) for index in indices
            }
            optimiser.load_state_dict(saved)


def known_labels(trees: list[Derivation], vocabulary: Vocabulary) -> list[Derivation]:
    """The trees that the model can generate: those with no label that training lacked."""
    labels = set(vocabulary.labels)
    kept = [tree for tree in trees if all(s.text in labels for s in tree if s.kind == OPEN)]
    if not kept:
        raise InputError("Every held-out tree has a label that the training trees lack.")
    return kept


@torch.no_grad()
def total_loss_of(network: RNNG, sentences: list[Sentence], kind: Kind) -> float:
    """Negative log probability, in nats, of the trees and their tokens."""
    batches = _batches(sentences, _EVALUATION_BATCH_WORDS)
    return sum(float(network(collate(batch, network.vocabulary, kind))) for batch in batches)


def _n_words(sentences: list[Sentence]) -> int:
    return sum(int((sentence.token != NONE).sum()) for sentence in sentences)


def _batches(sentences: list[Sentence], batch_words: float) -> list[list[Sentence]]:
    n_batches = min(math.ceil(_n_words(sentences) / batch_words), len(sentences))
    return [sentences[start::n_batches] for start in range(n_batches)]


def _device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"Cannot train on device '{name}': {str(error).splitlines()[0]}") from None


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 products are native here; emulated ones are slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
