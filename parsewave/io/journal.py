"""Append-only files of records: a length, a CRC-32 and the payload, one file per topic."""

import os
import struct
import zlib
from pathlib import Path

from parsewave.errors import ParsewaveError

MAX_RECORD_BYTES = 256 * 2**20
_HEADER = struct.Struct("<II")


def topic_path(journal: Path, topic: str) -> Path:
    return journal / f"{topic}.log"


class JournalReader:
    """Follows a file that may still be growing."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self.n_records = self.n_bytes = 0

    def read(self) -> bytes | None:
        """The next record, or None if it is not all there yet."""
        self._file.seek(self.n_bytes)
        header = self._file.read(_HEADER.size)
        if len(header) < _HEADER.size:
            return None
        length, checksum = _HEADER.unpack(header)
        payload = self._file.read(min(length, MAX_RECORD_BYTES))
        if len(payload) < length <= MAX_RECORD_BYTES:
            return None
        if not length or zlib.crc32(payload) != checksum:
            raise ParsewaveError(f"{self._file.name} is damaged at byte {self.n_bytes}.")
        self.skip(payload)
        return payload

    def skip(self, payload: bytes) -> None:
        """Pass over the next record, which came by another way."""
        self.n_records += 1
        self.n_bytes += _HEADER.size + len(payload)

    def close(self) -> None:
        self._file.close()


class JournalWriter:
    """Appends after the last whole record. A record reaches the system before `write` returns."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab")
        reader = JournalReader(path)
        while reader.read():
            pass
        reader.close()
        self._file.truncate(reader.n_bytes)
        self.n_records = reader.n_records

    def write(self, payload: bytes) -> None:
        if len(payload) > MAX_RECORD_BYTES:
            raise ParsewaveError(f"A message of {len(payload)} bytes is over the journal's limit.")
        self._file.write(_HEADER.pack(len(payload), zlib.crc32(payload)) + payload)
        self._file.flush()
        self.n_records += 1

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self.sync()
        self._file.close()
