"""Append-only files of records: a length, a CRC-32 and the payload, one file per topic."""

import os
import struct
import zlib
from contextlib import closing, suppress
from pathlib import Path

from parsewave.errors import ParsewaveError

MAX_RECORD_BYTES = 256 * 2**20
_HEADER = struct.Struct("<II")


class DamagedJournal(ParsewaveError):
    pass


def topic_path(journal: Path, topic: str) -> Path:
    return journal / f"{topic}.log"


def _header_of(payload: bytes) -> bytes:
    return _HEADER.pack(len(payload), zlib.crc32(payload))


class JournalReader:
    """Follows a file that may still be growing."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        self.n_records = self.n_bytes = 0

    def read(self) -> bytes | None:
        """The next record, or None if it is not all there yet."""
        for _ in range(2):  # a restarted writer may be replacing a torn record just now
            if (length := self._next_length()) is None:
                return None
            payload = self._file.read(min(length, MAX_RECORD_BYTES))
            if len(payload) < length <= MAX_RECORD_BYTES:
                return None
            if payload and self.skip(payload):
                return payload
        raise DamagedJournal(f"{self._file.name} is damaged at byte {self.n_bytes}.")

    def skip(self, payload: bytes) -> bool:
        """Pass over the next record, if it is this one."""
        self._file.seek(self.n_bytes)
        if is_next := self._file.read(_HEADER.size) == _header_of(payload):
            self._advance(len(payload))
        return is_next

    def skip_to_end(self) -> None:
        """Pass over every whole record, unread."""
        size = os.fstat(self._file.fileno()).st_size
        while (length := self._next_length()) and self.n_bytes + _HEADER.size + length <= size:
            self._advance(length)

    def close(self) -> None:
        self._file.close()

    def _next_length(self) -> int | None:
        self._file.seek(self.n_bytes)
        header = self._file.read(_HEADER.size)
        return _HEADER.unpack(header)[0] if len(header) == _HEADER.size else None

    def _advance(self, length: int) -> None:
        self.n_records += 1
        self.n_bytes += _HEADER.size + length


class JournalWriter:
    """Appends after the last whole record. A record reaches the system before `write` returns."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab", buffering=0)
        with closing(JournalReader(path)) as reader:
            reader.skip_to_end()
        self._file.truncate(reader.n_bytes)
        self.n_records = reader.n_records

    def write(self, payload: bytes) -> None:
        if len(payload) > MAX_RECORD_BYTES:
            raise ParsewaveError(f"A message of {len(payload)} bytes is over the journal's limit.")
        left = memoryview(_header_of(payload) + payload)
        while left:  # a disk that fills takes a part, and then refuses the rest
            left = left[self._file.write(left) :]
        self.n_records += 1

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self.sync()
        self._file.close()


def set_aside_damage(path: Path) -> int:
    """Move all from the first bad record on into a `.damaged` file, and give its size in bytes.

    A power cut can leave zeros or stale blocks where the last second should be.
    """
    with closing(JournalReader(path)) as reader, suppress(DamagedJournal):
        while reader.read():
            pass
        return 0
    with path.open("r+b") as file, path.with_suffix(".damaged").open("ab") as kept:
        file.seek(reader.n_bytes)
        size = sum(map(kept.write, iter(lambda: file.read(2**24), b"")))
        kept.flush()
        file.truncate(reader.n_bytes)
    return size


def drop_if_last(path: Path, payload: bytes) -> bool:
    """Take this record off the end of the file, if it is there."""
    record = _header_of(payload) + payload
    with path.open("r+b") as file:
        start = file.seek(max(path.stat().st_size - len(record), 0))
        if is_last := file.read() == record:
            file.truncate(start)
    return is_last
