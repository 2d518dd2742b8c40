"""An address read as one unbroken file, however often the connection drops."""

import hashlib
import io
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, BinaryIO

import requests
import urllib3

CHUNK = 1 << 16
TIMEOUT = (5, 30)  # seconds to connect, and of silence once connected
# Seconds before each new try that follows one with no progress. A server that has sent nothing
# is soon left for the next mirror; one that is part way through a file is worth waiting for.
FIRST_PAUSES = (0.0, 0.5)
LATER_PAUSES = (0.0, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0)
# A server crawls if it sends fewer bytes a second than this, over so many seconds.
LEAST_RATE, RATE_SECONDS = 200_000, 15.0


class CrawlError(OSError):
    """The server answers, but another may well be quicker."""


@dataclass
class Transfer:
    """One try at one address.

    Attributes:
        on_progress: Is given the bytes received so far, and the total if the server told it.
        spool: Keeps the bytes as they arrive, and may hold those of an earlier run. With none,
            nothing can be taken up later, so an outage is waited out however long it lasts.
        hurried: Whether to leave the server if it crawls.
    """

    address: str
    on_progress: Callable[[int, int | None], None]
    spool: BinaryIO | None = None
    hurried: bool = False
    position: int = 0
    size: int | None = None

    def chunks(self) -> Generator[bytes]:
        if self.spool:
            self.spool.seek(0)
            while chunk := self.spool.read(CHUNK):
                self.position += len(chunk)
                yield chunk
        since, start = time.monotonic(), self.position
        for chunk in self._resumed():
            if self.spool:
                self.spool.write(chunk)
            self.on_progress(self.position, self.size)
            yield chunk
            if self.hurried and (seconds := time.monotonic() - since) > RATE_SECONDS:
                if (rate := (self.position - start) / seconds) < LEAST_RATE:
                    raise CrawlError(f"it sent {rate / 1000:.0f} kB a second")
                since, start = time.monotonic(), self.position

    def _resumed(self) -> Generator[bytes]:
        failures = 0
        while True:
            start = self.position
            try:
                yield from self._rest()
                return
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                status = getattr(getattr(error, "response", None), "status_code", None)
                pauses = LATER_PAUSES if self.position else FIRST_PAUSES
                failures = 0 if self.position > start else failures + 1
                is_final = status is not None and status < 500 and status not in (408, 429)
                if is_final or (failures >= len(pauses) and (self.spool or not self.position)):
                    cause = f"it answered {status}" if status else "the connection failed"
                    raise ConnectionError(cause) from error
                time.sleep(pauses[min(failures, len(pauses) - 1)])

    def _rest(self) -> Generator[bytes]:
        """The bytes from the current position on, for as long as one connection lasts."""
        # Offsets and checksums are those of the file itself, not of a compressed transfer.
        headers = {"Accept-Encoding": "identity"}
        if self.position:
            headers["Range"] = f"bytes={self.position}-"
        with requests.get(self.address, headers=headers, stream=True, timeout=TIMEOUT) as reply:
            if reply.status_code == 416:  # The spool already holds it all.
                return
            reply.raise_for_status()
            # A server that ignores the range starts again from the first byte.
            offset = self.position if reply.status_code == 206 else 0
            length = reply.headers.get("Content-Length")
            size = offset + int(length) if length else None
            if self.size not in (None, size):  # as when a hotel's login page answers for the server
                raise requests.ConnectionError("another file was sent")
            self.size = size
            # Unlike iter_content, read1 hands over the bytes that came just before a drop.
            while chunk := reply.raw.read1(CHUNK):
                new = chunk[self.position - offset :]
                offset += len(chunk)
                if new:
                    self.position = offset
                    yield new


class Stream(io.RawIOBase):
    """Chunks as a file, and their digests by these algorithms."""

    def __init__(self, chunks: Generator[bytes], algorithms: list[str]) -> None:
        self._chunks, self._pending = chunks, b""
        self._digests = [hashlib.new(each, usedforsecurity=False) for each in algorithms]

    @property
    def checksums(self) -> list[str]:
        return [f"{each.name}:{each.hexdigest()}" for each in self._digests]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or next(self._chunks, b"")
        count = min(len(buffer), len(pending))
        buffer[:count], self._pending = pending[:count], pending[count:]
        for each in self._digests:
            each.update(pending[:count])
        return count

    def close(self) -> None:
        self._chunks.close()
        super().close()
