"""The stack-only RNNG of Hale et al. (2018) in torch, with RNNG-comp and the LSTM as its
reduced forms. This is the definition that is trained; `stacks.py` runs it for the search."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from parsewave.models.architecture import INPUT_GAIN, Architecture, n_symbols
from parsewave.models.batches import Batch
from parsewave.models.derivation import OPEN, REDUCE, SHIFT
from parsewave.models.forest_lstm import ForestLSTM
from parsewave.models.vocabulary import Vocabulary

_CLASSES_PER_BAND = 12


class RNNG(nn.Module):
    def __init__(self, shape: Architecture, vocabulary: Vocabulary, dropout: float = 0.0) -> None:
        super().__init__()
        width, n_labels = shape.width, len(vocabulary.labels)
        n_tokens, n_classes = len(vocabulary.tokens), len(vocabulary.class_sizes)
        self.vocabulary, self.dropout = vocabulary, dropout
        self.symbols = nn.Parameter(0.1 * torch.randn(n_symbols(n_labels), width))
        # The same vector reads a token and scores it within its class.
        self.tokens = nn.Parameter(0.03 * torch.randn(n_tokens, width))
        self.token_bias = nn.Parameter(torch.zeros(n_tokens))
        self.classes = nn.Parameter(0.03 * torch.randn(n_classes, width))
        self.class_bias = nn.Parameter(torch.zeros(n_classes))
        self.stack = nn.ModuleList(ForestLSTM(width) for _ in range(shape.layers))
        self.summary = nn.Linear(width, width)
        self.actions = nn.Linear(width, OPEN + n_labels)
        if shape.kind == "rnng":
            self.compose_forward = ForestLSTM(width)
            self.compose_backward = ForestLSTM(width)
            self.compose = nn.Linear(2 * width, width)

    def forward(self, batch: Batch) -> Tensor:
        """Negative log probability of all the batch's trees and words, in nats."""
        tokens = self.tokens
        hidden = self._stack_entries(batch, INPUT_GAIN * torch.cat([self.symbols, tokens]))
        for layer in self.stack:
            hidden = layer(self._drop(hidden), batch.stack)
        with torch.autocast(hidden.device.type, enabled=False):
            summary = F.relu(self.summary(self._drop(hidden)))  # (nodes, width)
            logits = self.actions(summary)
            illegal = torch.zeros(logits.shape, dtype=torch.bool)
            illegal[:, SHIFT], illegal[:, REDUCE] = ~batch.can_shift, ~batch.can_reduce
            logits = logits.masked_fill(illegal.to(logits.device), -torch.inf)
            action_loss = F.cross_entropy(logits, batch.actions.to(logits.device), reduction="sum")
            before_words = self._drop(_rows(summary, batch.word_nodes), 0.5)
            return action_loss + self._token_loss(before_words, batch.tokens, tokens)

    def _stack_entries(self, batch: Batch, table: Tensor) -> Tensor:
        """(nodes, width): words and brackets looked up, phrases composed from the lowest up."""
        wanted = [batch.leaves, *(level.leaves for level in batch.levels)]
        pushed, *read = _rows(table, torch.cat(wanted)).split([len(rows) for rows in wanted])
        phrases = table.new_empty(0, table.shape[1])
        for level, leaves in zip(batch.levels, read, strict=True):
            members = self._drop(torch.cat([leaves, _rows(phrases, level.lower)]))
            forward = self.compose_forward(_rows(members, level.forward), level.forest)
            backward = self.compose_backward(_rows(members, level.backward), level.forest)
            ends = torch.cat([_rows(forward, level.last), _rows(backward, level.last)], dim=1)
            with torch.autocast(ends.device.type, enabled=False):
                phrases = torch.cat([phrases, self.compose(ends).tanh()])
        return _rows(torch.cat([pushed, phrases]), batch.inputs)

    def _token_loss(self, summary: Tensor, targets: Tensor, tokens: Tensor) -> Tensor:
        """-log P(class) - log P(token | class), scoring only the target's band of classes."""
        class_of = torch.from_numpy(self.vocabulary.class_of).to(summary.device)
        starts = self.vocabulary.class_starts[:-1:_CLASSES_PER_BAND].tolist()
        edges = [*starts, len(tokens)]
        n_targets = np.diff(np.searchsorted(targets.numpy(), edges)).tolist()
        n_tokens = np.diff(edges).tolist()
        targets = targets.to(summary.device)
        class_logits = F.linear(summary, self.classes, self.class_bias)
        loss = F.cross_entropy(class_logits, class_of[targets], reduction="sum")
        for start, states, wanted, vectors, bias, classes in zip(
            starts,
            summary.split(n_targets),
            targets.split(n_targets),
            tokens.split(n_tokens),
            self.token_bias.split(n_tokens),
            class_of.split(n_tokens),
            strict=True,
        ):
            other_class = class_of[wanted, None] != classes
            logits = F.linear(states, vectors, bias).masked_fill(other_class, -torch.inf)
            loss = loss + F.cross_entropy(logits, wanted - start, reduction="sum")
        return loss

    def _drop(self, values: Tensor, share: float = 1.0) -> Tensor:
        """Dropout. Drawing a fresh mask for every row is slow on a CPU, so rows draw from 64."""
        if not self.training:
            return values
        masks = F.dropout(values.new_ones(64, values.shape[1]), share * self.dropout)
        return values * _rows(masks, torch.randint(64, (len(values),)))


def _rows(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.to(table.device))
