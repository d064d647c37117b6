"""Writes XDF as its specification gives it."""

import struct
from xml.sax.saxutils import escape

import numpy as np

_FORMATS = {"float32": "float32", "float64": "double64", "int16": "int16", "int32": "int32"}


def write_xdf(path, streams):
    """Each stream has `name`, `type`, `rate`, `samples`, `stamps`, and may have more header tags,
    `labels`, `unit`, and `offsets` as pairs of a stamp and an offset."""
    chunks = [(1, b"<?xml version='1.0'?><info><version>1.0</version></info>")]
    for number, stream in enumerate(streams, 1):
        samples, key = stream["samples"], struct.pack("<I", number)
        is_text = isinstance(samples, list)
        tags = {name: stream.get(name, "") for name in ("name", "type", "hostname")} | {
            "nominal_srate": stream["rate"],
            "channel_count": 1 if is_text else samples.shape[1],
            "channel_format": "string" if is_text else _FORMATS[samples.dtype.name],
        }
        header = "".join(f"<{tag}>{escape(str(value))}</{tag}>" for tag, value in tags.items())
        unit = f"<unit>{stream.get('unit', '')}</unit>"
        channels = "".join(
            f"<channel><label>{x}</label>{unit}</channel>" for x in stream.get("labels", [])
        )
        chunks.append(
            (2, key + f"<info>{header}<desc><channels>{channels}</channels></desc></info>".encode())
        )
        values = (
            [struct.pack("<BI", 4, len(text.encode())) + text.encode() for text in samples]
            if is_text
            else map(np.ndarray.tobytes, samples)
        )
        rows = [
            struct.pack("<Bd", 8, t) + row for t, row in zip(stream["stamps"], values, strict=True)
        ]
        chunks.append((3, key + struct.pack("<BI", 4, len(rows)) + b"".join(rows)))
        chunks += [(4, key + struct.pack("<dd", *pair)) for pair in stream.get("offsets", [])]
    framed = (struct.pack("<BQH", 8, len(body) + 2, tag) + body for tag, body in chunks)
    path.write_bytes(b"XDF:" + b"".join(framed))
    return path
