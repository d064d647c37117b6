"""Messages to msgpack and back. Only plain values, arrays and the listed records can travel."""

from dataclasses import fields, is_dataclass
from typing import Any

import msgpack
import numpy as np

from parsewave.errors import ParsewaveError
from parsewave.io.markers import Cue, Marker
from parsewave.nodes import messages

# The messages, and the records that they are made of.
_TYPES = {
    kind.__name__: kind for kind in (*vars(messages).values(), Cue, Marker) if is_dataclass(kind)
}
_FIELDS = {kind: [field.name for field in fields(kind)] for kind in _TYPES.values()}
_ARRAY, _RECORD = 1, 2
_MAX_NESTING = 8


class MalformedMessage(ParsewaveError):
    pass


def encode(message: object) -> bytes:
    return msgpack.packb(message, default=_extension)


def decode(payload: bytes) -> Any:
    """Arrays come back read-only."""
    try:
        return _unpack(payload, 0)
    except (ValueError, TypeError, KeyError, SyntaxError, msgpack.UnpackException) as error:
        raise MalformedMessage(f"A message cannot be read: {error!r}") from None


def _extension(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        data = np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
        return msgpack.ExtType(_ARRAY, encode([value.dtype.str, value.shape, data]))
    if type(value) not in _FIELDS:
        raise TypeError(f"A {type(value).__name__} cannot be sent.")
    content = {name: getattr(value, name) for name in _FIELDS[type(value)]}
    return msgpack.ExtType(_RECORD, encode([type(value).__name__, content]))


def _unpack(payload: bytes, depth: int) -> Any:
    def from_extension(code: int, inner: bytes) -> object:
        if code == _ARRAY:
            dtype, shape, data = msgpack.unpackb(inner)
            return np.frombuffer(data, dtype).reshape(shape)
        if depth == _MAX_NESTING:  # msgpack would run out of stack, not raise
            raise ValueError("records are nested too deeply")
        name, content = _unpack(inner, depth + 1)
        return _TYPES[name](**content)

    return msgpack.unpackb(payload, ext_hook=from_extension)
