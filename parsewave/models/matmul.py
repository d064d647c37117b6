"""A float32 matrix product for the search: rows picked by index, times prepacked weights.

BLAS repacks the weights on every call and cannot gather rows, which halves its rate at these
sizes. It also rounds a row differently in batches of different size. Here each output is one
chain of multiply-adds in a fixed order, so a state's score does not depend on its companions.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import config, njit, types
from numba.core import cgutils
from numba.extending import intrinsic


def _register_tile() -> tuple[int, int]:
    """Floats per vector and vectors per row, so that a tile's sums all stay in registers."""
    features = config.CPU_FEATURES  # type: ignore[attr-defined]
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    if "+avx512f" in features:
        return 16, 4
    return (8, 2) if "+avx" in features else (4, 4)


_LANES, _VECTORS = _register_tile()
TILE_ROWS, PANEL = 6, _LANES * _VECTORS


class Packed(NamedTuple):
    """An affine map, cut into panels of output columns and zero-padded to whole panels."""

    weights: np.ndarray
    """(panels, inputs, PANEL)"""
    bias: np.ndarray
    """(panels, PANEL)"""


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


def padded_width(n_outputs: int) -> int:
    return -(-n_outputs // PANEL) * PANEL


def pack(weight: np.ndarray, bias: np.ndarray | None = None) -> Packed:
    """From torch's layout: weight (outputs, inputs) and bias (outputs,)."""
    n_outputs, n_inputs = weight.shape
    padding = padded_width(n_outputs) - n_outputs
    panels = np.pad(weight, ((0, padding), (0, 0))).reshape(-1, PANEL, n_inputs)
    weights = aligned_zeros(len(panels), n_inputs, PANEL)
    weights[:] = panels.transpose(0, 2, 1)
    biases = aligned_zeros(len(panels), PANEL)
    if bias is not None:
        biases.reshape(-1)[:n_outputs] = bias
    return Packed(weights, biases)


@intrinsic
def _tile(_: Any, sources: Any, weights: Any, bias: Any, n_inputs: Any, targets: Any) -> Any:
    """TILE_ROWS rows times one panel. Every argument but n_inputs is made of addresses."""

    def generate(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        sources, weights, bias, n_inputs, targets = arguments
        vector, index = ir.VectorType(ir.FloatType(), _LANES), n_inputs.type
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{_LANES}f32"
        )
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None)

        def at(address: Any, kind: Any, offset: Any) -> Any:
            return builder.gep(builder.inttoptr(address, kind.as_pointer()), [offset])

        def load_vectors(address: Any, first: Any) -> list[Any]:
            offsets = [builder.add(first, index(column)) for column in range(_VECTORS)]
            return [builder.load(at(address, vector, offset), align=4) for offset in offsets]

        biases = load_vectors(bias, index(0))
        sums = [
            [cgutils.alloca_once_value(builder, start) for start in biases]
            for _ in range(TILE_ROWS)
        ]
        with cgutils.for_range(builder, n_inputs) as loop:
            columns = load_vectors(weights, builder.mul(loop.index, index(_VECTORS)))
            for source, row in zip(cgutils.unpack_tuple(builder, sources), sums, strict=True):
                value = builder.load(at(source, ir.FloatType(), loop.index))
                spread = builder.insert_element(vector(None), value, index(0))
                spread = builder.shuffle_vector(spread, spread, first_lane)
                for column, total in zip(columns, row, strict=True):
                    added = builder.call(multiply_add, [spread, column, builder.load(total)])
                    builder.store(added, total)
        for target, row in zip(cgutils.unpack_tuple(builder, targets), sums, strict=True):
            for column, total in enumerate(row):
                builder.store(builder.load(total), at(target, vector, index(column)), align=4)

    return types.void(sources, weights, bias, n_inputs, targets), generate


@njit(inline="always")
def _addresses(base: Any, step: int, r: Any) -> Any:
    a, b, c, d, e, f = r
    return (
        base + step * a,
        base + step * b,
        base + step * c,
        base + step * d,
        base + step * e,
        base + step * f,
    )


@njit(cache=True, nogil=True)
def affine(source: np.ndarray, rows: np.ndarray, packed: Packed, out: np.ndarray) -> None:
    """out[i] = source[rows[i]] @ weights + bias. Rows of both arrays must be contiguous."""
    n_panels, n_inputs, _ = packed.weights.shape
    if source.shape[1] < n_inputs or len(out) < len(rows) or out.shape[1] < n_panels * PANEL:
        raise ValueError("The arrays are too small for this product.")
    last = len(rows) - 1
    for panel in range(n_panels):
        weights = np.int64(packed.weights.ctypes.data) + panel * packed.weights.strides[0]
        bias = np.int64(packed.bias.ctypes.data) + panel * packed.bias.strides[0]
        first_column = np.int64(out.ctypes.data) + panel * PANEL * 4
        for a in range(0, len(rows), TILE_ROWS):
            # A short last tile repeats its last row.
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            e, f = min(a + 4, last), min(a + 5, last)
            picked = (rows[a], rows[b], rows[c], rows[d], rows[e], rows[f])
            sources = _addresses(np.int64(source.ctypes.data), source.strides[0], picked)
            targets = _addresses(first_column, out.strides[0], (a, b, c, d, e, f))
            _tile(sources, weights, bias, n_inputs, targets)  # type: ignore[call-arg]
