"""An ordinary recurrent tagger to set beside PARSEC: one BiLSTM that gives every label at once.

It has the same examples and word features, and sees whole sentences only.
"""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, embedding_bag

from parsewave.models.parsec.lessons import NO_ANSWER, Words, labels_in
from parsewave.models.parsec.parses import UNLABELLED, Block, Parse, clauses_of, moves_of


def tags_of(parse):
    """Per word: whether it begins a block, the role, the clause move, the relation, the mood."""
    moves, tags = moves_of([block.clause for block in parse.blocks]), []
    for block, move in zip(parse.blocks, moves, strict=True):
        tags.append(("begins", block.role, move, parse.relations[block.clause], parse.mood))
        tags += [("inside", block.role, *[UNLABELLED] * 3)] * (len(block.words) - 1)
    return [*list(zip(*tags, strict=True))[:4], (parse.mood,)]


class Tagger(nn.Module):
    def __init__(self, examples, unseen, lexicon, width=128):
        super().__init__()
        self.examples, self.words = examples, Words(examples, unseen, lexicon)
        self.tags = [tags_of(parse) for parse in examples]
        self.labels = [labels_in(column) for column in zip(*self.tags, strict=True)]
        self.features = nn.Parameter(0.05 * torch.randn(len(self.words.features), 96))
        self.lstm = nn.LSTM(96, width, 2, batch_first=True, dropout=0.2, bidirectional=True)
        self.dropout = nn.Dropout(0.2)
        self.heads = nn.ModuleList(nn.Linear(2 * width, len(labels)) for labels in self.labels)
        moods = [parse.mood for parse in examples]
        self.prior = torch.tensor([moods.count(mood) for mood in self.labels[-1]]).log()

    def forward(self, parses):
        """The sentences are of one length."""
        numbers = np.array([self.words.of(parse.words) for parse in parses])
        if self.training:
            unlisted = np.random.random(numbers.shape) * (1 + self.words.counts[numbers]) < 1
            numbers = numbers + unlisted * len(self.words)
        table = self.words.table[numbers.ravel()]
        counts = (table >= 0).sum(axis=1)
        offsets = torch.from_numpy(np.cumsum(counts) - counts)
        vectors = embedding_bag(
            torch.from_numpy(table[table >= 0]), self.features, offsets, mode="sum"
        )
        states = self.lstm(self.dropout(vectors).reshape(*numbers.shape, -1))[0]
        per_word = [head(states).flatten(0, 1) for head in self.heads[:-1]]
        return [*per_word, self.heads[-1](states.amax(dim=1))]

    def fit(self, epochs, batch_words=800):
        optimiser = torch.optim.AdamW(self.parameters(), 0.004, weight_decay=0.1, fused=True)
        lengths = np.array([len(parse.words) for parse in self.examples])
        for epoch in range(epochs):
            batches = []
            for length in np.unique(lengths):
                alike = np.random.permutation(np.flatnonzero(lengths == length))
                batches += np.array_split(
                    alike, min(len(alike), 1 + len(alike) * length // batch_words)
                )
            for done, number in enumerate(np.random.permutation(len(batches))):
                share = (epoch + done / len(batches)) / epochs
                optimiser.param_groups[0]["lr"] = 0.004 * min(1, 1.5 * (1 - share))
                optimiser.zero_grad()
                (self._loss(batches[number]) / batch_words).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 1)
                optimiser.step()
        return self.eval()

    def _loss(self, batch):
        scores, loss = self([self.examples[index] for index in batch]), 0
        scores[-1] = scores[-1] + self.prior  # as PARSEC's Mood has
        for task, labels in enumerate(self.labels):
            number = {label: n for n, label in enumerate(labels)}
            wanted = [number.get(tag, NO_ANSWER) for i in batch for tag in self.tags[i][task]]
            loss = loss + cross_entropy(
                scores[task], torch.tensor(wanted), ignore_index=NO_ANSWER, reduction="sum"
            )
        return loss

    @torch.no_grad()
    def parse(self, gold):
        begins, roles, moves, relations, (mood,) = (
            [labels[index] for index in scores.argmax(dim=1)]
            for labels, scores in zip(self.labels, self([gold]), strict=True)
        )
        starts = [index for index, tag in enumerate(begins) if tag == "begins" or not index]
        clauses = clauses_of([moves[start] for start in starts])
        blocks = [
            Block(roles[end - 1], gold.words[start:end], clause)
            for start, end, clause in zip(starts, [*starts[1:], len(begins)], clauses, strict=True)
        ]
        firsts = [starts[clauses.index(clause)] for clause in range(max(clauses) + 1)]
        return Parse(mood, [relations[first] for first in firsts], blocks)
