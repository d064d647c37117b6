"""Settings of the live graph's nodes. Times are in seconds."""

import ipaddress
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from parsewave.settings import OneOrMore, Settings

_OPENING_SECONDS = 120.0


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def split_address(address: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(?:tcp://)?([\w.-]+):(\d{1,5})", address)):
        raise ValueError(f"'{address}' is not HOST:PORT")
    return match[1], int(match[2])


class ReplaySettings(Settings):
    """Neither setting changes a result."""

    speed: Literal["max"] | PositiveFloat = 1.0
    chunk_seconds: float = Field(default=0.0, ge=0, le=10)

    @property
    def seconds_per_chunk(self) -> float:
        """By default, as much as plays in 20 ms."""
        return self.chunk_seconds or (1.0 if self.speed == "max" else min(0.02 * self.speed, 1.0))


class LiveSettings(Settings):
    duration: PositiveFloat | None = None
    play: bool = False
    mic: bool = False
    device: str = ""
    silence_between: float = Field(default=2.0, ge=0)
    marker_patience: PositiveFloat = 15.0
    paused: bool = False
    check: bool = True


class CalibrationSettings(Settings):
    recording: Path | None = None
    seconds: float | None = Field(default=None, ge=10, le=1800)


def opening_seconds(config: dict, is_live: bool) -> float:
    """How much of the session's own EEG its cleaning is fitted on; 0 if it is known before."""
    eeg, calibration = config["eeg"], config["calibration"]
    if calibration["recording"] or not (eeg["ocular"] == "ica" or eeg["find_bads"]):
        return 0.0
    return float(calibration["seconds"] or _OPENING_SECONDS * is_live)


class MonitorSettings(Settings):
    alpha: float = Field(default=0.05, gt=0, lt=1)


class DashboardSettings(Settings):
    enabled: bool | None = None
    port: int = Field(default=0, ge=0, le=65535)


class OutletSettings(Settings):
    enabled: bool | None = None
    name: str = Field(default="parsewave-metrics", min_length=1)


class MqttSettings(Settings):
    host: str = ""
    port: int | None = Field(default=None, ge=1, le=65535)
    prefix: str = Field(default="parsewave", pattern=r"^[^#+$\x00][^#+\x00]*$")
    username: str = ""
    tls: bool | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    @property
    def uses_tls(self) -> bool:
        if self.tls is None:
            return bool(self.ca_file or self.cert_file) or not is_loopback(self.host)
        return self.tls


class RemoteSettings(Settings):
    nodes: dict[str, str] = {}
    keys: Path | None = None

    @model_validator(mode="after")
    def _keys_off_loopback(self) -> Self:
        for address in self.nodes.values():
            if not is_loopback(split_address(address)[0]) and not self.keys:
                raise ValueError(
                    f"{address} is another machine, so remote.keys must name a folder that "
                    "`parsewave keys` made"
                )
        return self


class OwnNodeSettings(Settings):
    factory: str = Field(pattern=r"^[\w.]+:[\w.]+$")
    inputs: OneOrMore[str] = []
    outputs: OneOrMore[str] = []

    @field_validator("outputs")
    @classmethod
    def _can_name_files(cls, topics: list[str]) -> list[str]:
        if not all(re.fullmatch(r"[a-z][a-z0-9_]*", topic) for topic in topics):
            raise ValueError("a topic's name is lower-case letters, digits and _")
        return topics
