"""What the replay source and intake agree on about LSL."""

import configparser
import os
from functools import cache

from mne_lsl import lsl

BUFFER_SECONDS = 60
"""What an outlet or inlet holds before it drops samples in silence."""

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


def marker_stream_name(eeg_stream_name: str) -> str:
    return f"{eeg_stream_name}-markers"
