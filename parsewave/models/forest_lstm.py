"""An LSTM over a forest, for training: each node continues the state of its parent.

A stack LSTM's history is such a forest, and so is a batch of plain sequences. All nodes of one
depth are computed together, so a batch takes as many steps as its deepest stack, however long
its derivations are. The backward pass is written out so that each weight gets one gradient
product per batch, not one per step.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class Forest(NamedTuple):
    """Nodes in order of depth."""

    parents: Tensor
    """(nodes,) index of each node's parent; 0 and unused for the roots."""
    level_ends: list[int]
    """One past the last node of each depth."""

    @staticmethod
    def sort(parents: np.ndarray, depths: np.ndarray) -> tuple["Forest", np.ndarray, np.ndarray]:
        """The forest, the old index of each new node, and the new index of each old one."""
        order = np.argsort(depths, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        new_parents = np.where(depths[order] > 0, rank[parents[order]], 0)
        ends = np.cumsum(np.bincount(depths)).tolist()
        return Forest(torch.from_numpy(new_parents), ends), order, rank


class ForestLSTM(nn.Module):
    """One layer. Gates are in the order input, forget, output, candidate."""

    def __init__(self, width: int) -> None:
        super().__init__()
        bound = width**-0.5
        self.input = nn.Parameter(torch.empty(4 * width, width).uniform_(-bound, bound))
        self.recurrent = nn.Parameter(torch.empty(4 * width, width).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(4 * width))
        self.bias.data[width : 2 * width] = 1.0

    def forward(self, inputs: Tensor, forest: Forest) -> Tensor:
        """(nodes, width) inputs to (nodes, width) hidden states."""
        hidden: Tensor = _Recurrence.apply(inputs, self.input, self.recurrent, self.bias, forest)
        return hidden


def _product(left: Tensor, right: Tensor) -> Tensor:
    """left @ right, in the precision that autocast chose for `right`.

    oneDNN compiles a kernel for every new shape, so sizes are rounded up to a few values.
    """
    if right.dtype == left.dtype:
        return left @ right
    return (_padded(left, right.dtype) @ right)[: len(left)]


def _padded(rows: Tensor, dtype: torch.dtype) -> Tensor:
    step = max(2, 1 << max(len(rows).bit_length() - 4, 0))
    padded = rows.new_empty(-(-len(rows) // step) * step, rows.shape[1], dtype=dtype)
    padded[: len(rows)] = rows
    padded[len(rows) :] = 0
    return padded


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, w_input: Tensor, w_recurrent: Tensor, bias: Tensor, forest: Forest
    ) -> Tensor:
        device, width = inputs.device.type, w_input.shape[1]
        if torch.is_autocast_enabled(device):
            dtype = torch.get_autocast_dtype(device)
            inputs, w_input, w_recurrent = inputs.float(), w_input.to(dtype), w_recurrent.to(dtype)
        parents = forest.parents.to(inputs.device)
        gates = _product(inputs, w_input.T) + bias
        cell, hidden = torch.empty_like(inputs), torch.empty_like(inputs)
        for start, end in zip([0, *forest.level_ends], forest.level_ends, strict=False):
            level, above = gates[start:end], parents[start:end]
            if start:
                level += _product(hidden.index_select(0, above), w_recurrent.T)
            enter, forget, show = level[:, : 3 * width].sigmoid_().split(width, dim=1)
            new_cell = torch.mul(enter, level[:, 3 * width :].tanh_(), out=cell[start:end])
            if start:
                new_cell.addcmul_(forget, cell.index_select(0, above))
            torch.mul(show, new_cell.tanh(), out=hidden[start:end])
        ctx.save_for_backward(inputs, w_input, w_recurrent, gates, cell, hidden, parents)
        ctx.level_ends = forest.level_ends
        return hidden

    @staticmethod
    def backward(ctx: Any, d_hidden: Tensor) -> tuple[Tensor | None, ...]:
        inputs, w_input, w_recurrent, gates, cell, hidden, parents = ctx.saved_tensors
        ends, width, aten = ctx.level_ends, cell.shape[1], torch.ops.aten
        d_hidden, d_cell, d_gates = (
            d_hidden.clone(),
            torch.zeros_like(cell),
            torch.empty_like(gates),
        )
        for start, end in reversed(list(zip([0, *ends], ends, strict=False))):
            above, level, d_level = parents[start:end], gates[start:end], d_gates[start:end]
            enter, forget, show, candidate = level.split(width, dim=1)
            d_enter, d_forget, d_show, d_candidate = d_level.split(width, dim=1)
            squashed = cell[start:end].tanh()
            d_new = d_cell[start:end] + aten.tanh_backward(d_hidden[start:end] * show, squashed)
            torch.mul(d_new, candidate, out=d_enter)
            torch.mul(d_new, cell.index_select(0, above) if start else 0, out=d_forget)
            torch.mul(d_hidden[start:end], squashed, out=d_show)
            d_sigmoids = d_level[:, : 3 * width]
            aten.sigmoid_backward(d_sigmoids, level[:, : 3 * width], grad_input=d_sigmoids)
            aten.tanh_backward(d_new * enter, candidate, grad_input=d_candidate)
            if start:
                d_cell.index_add_(0, above, d_new * forget)
                d_hidden.index_add_(0, above, _product(d_level, w_recurrent).to(cell.dtype))
        previous = hidden.index_select(0, parents)
        previous[: ends[0]] = 0
        padded = _padded(d_gates, w_input.dtype)
        d_weights = padded.T @ _padded(torch.cat([inputs, previous], dim=1), w_input.dtype)
        d_inputs = (padded @ w_input)[: len(inputs)]
        return d_inputs, *d_weights.split(width, dim=1), d_gates.sum(0), None
