"""Finding and describing LSL streams, and keeping a replay's to this machine."""

import configparser
import os
import time
from ctypes import byref, c_double, c_void_p
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from mne_lsl import lsl
from mne_lsl.lsl.load_liblsl import lib
from mne_lsl.lsl.stream_info import _BaseStreamInfo

from parsewave.errors import InputError
from parsewave.io.streams import Stream, choose_stream, describe_stream, streams_named

CONNECT_SECONDS = 5.0
LISTING_SECONDS = 1.0
_MOST_STREAMS = 1024

_MACHINE_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
Interfaces = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {session}
[tuning]
MulticastMinRTT = 0.02
UnicastMinRTT = 0.1
[log]
level = -3
"""


@cache
def confine_to_machine() -> None:
    """Keep discovery on loopback, whatever the lab's LSL config says. Its SessionID is kept."""
    own = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    own.read(os.environ.get("LSLAPICFG", []), "utf-8")
    session = own.get("lab", "SessionID", fallback="default")
    lsl.set_config_content(_MACHINE_ONLY.format(session=session))


def clock_skew() -> float:
    """LSL's clock less the session clock. On Linux and Windows they are one."""
    skew = max(lsl.local_clock() - time.perf_counter() for _ in range(5))
    return skew if abs(skew) > 1e-4 else 0.0


def visible_streams(seconds: float = LISTING_SECONDS) -> list[tuple[Stream, Any]]:
    """Each stream without its channels' details, and the handle by which an inlet opens it."""
    if (config := os.environ.get("LSLAPICFG")) and not Path(config).is_file():
        raise InputError(f"LSLAPICFG names {config}, which does not exist.")  # liblsl would go on
    # mne-lsl's own listing merges streams that look alike, and those are the ones to tell apart.
    found = (c_void_p * _MOST_STREAMS)()
    count = lib.lsl_resolve_all(byref(found), _MOST_STREAMS, c_double(seconds))
    handles = [_BaseStreamInfo(found[index]) for index in range(count)]
    return [(_described(handle), handle) for handle in handles]


def new_inlet(handle: Any, buffer_seconds: int) -> tuple[lsl.StreamInlet, Stream]:
    """No samples flow, and the sender sees no consumer, until the first pull."""
    inlet = lsl.StreamInlet(handle, max_buffered=buffer_seconds, recover=False)
    inlet._stream_is_open = True  # liblsl can describe a stream that is not open; mne-lsl would not
    return inlet, _described(inlet.get_sinfo(CONNECT_SECONDS))


def find_streams(wanted: dict[str, str], wait_seconds: float) -> dict[str, Stream]:
    """The one stream of each name, by role, in full."""
    deadline = time.monotonic() + wait_seconds
    while True:
        visible = visible_streams()
        streams = [stream for stream, _ in visible]
        if time.monotonic() > deadline or all(streams_named(n, streams) for n in wanted.values()):
            break
    found = {}
    for role, name in wanted.items():
        stream = choose_stream(name, streams, "on the network")
        try:
            _, found[role] = new_inlet(visible[streams.index(stream)][1], 1)
        except (TimeoutError, RuntimeError):
            raise InputError(f"The stream {stream} is listed, but does not answer.") from None
    return found


def _described(handle: Any) -> Stream:
    def as_dict(element: ElementTree.Element) -> Any:
        children: dict[str, list[Any]] = {}
        for child in element:
            children.setdefault(child.tag, []).append(as_dict(child))
        return children or element.text

    return describe_stream(as_dict(ElementTree.fromstring(handle.as_xml)))
