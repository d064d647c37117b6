"""The connection between a stand-in and a worker, and the CURVE keys that close it to others."""

from pathlib import Path
from typing import Any

import zmq
import zmq.auth

from parsewave.errors import InputError
from parsewave.io.files import require_new
from parsewave.nodes.live_settings import is_loopback, split_address

SESSION, WORKER = "session", "worker"


def make_keys(folder: Path) -> None:
    require_new(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
    for side in (SESSION, WORKER):
        _, secret = zmq.auth.create_certificates(folder, side)
        Path(secret).chmod(0o600)


def read_key(folder: Path, side: str, secret: bool) -> tuple[bytes, Any]:
    path = folder / (f"{side}.key" + "_secret" * secret)
    try:
        return zmq.auth.load_certificate(path)
    except (OSError, ValueError):
        raise InputError(f"{path} is missing, or is not a key from `parsewave keys`.") from None


def endpoint(address: str, keys: Path | None) -> str:
    try:
        host, port = split_address(address)
    except ValueError as error:
        raise InputError(f"The address {error}.") from None
    if not keys and not is_loopback(host):
        raise InputError(f"{address} is not loopback, so it needs the keys from `parsewave keys`.")
    return f"tcp://{'127.0.0.1' if host == 'localhost' else host}:{port}"


def secure(socket: Any, keys: Path | None, side: str) -> None:
    if keys:
        socket.curve_publickey, socket.curve_secretkey = read_key(keys, side, secret=True)
        if side == WORKER:
            socket.curve_server = True
        else:
            socket.curve_serverkey, _ = read_key(keys, WORKER, secret=False)
