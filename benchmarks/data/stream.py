"""An address read as one unbroken file, however often the connection drops."""

import hashlib
import io
import time
from collections.abc import Callable, Generator
from typing import Any

import requests
import urllib3

CHUNK = 1 << 16
TIMEOUT = (5, 30)  # seconds to connect, and of silence once connected
# Seconds before each new try that follows one with no progress. A server that has sent nothing
# is soon left for the next mirror; one that is part way through 120 GB is worth waiting for.
FIRST_PAUSES = (0.0, 0.5)
LATER_PAUSES = (0.0, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0)


class Stream(io.RawIOBase):
    """The bytes at `address`. Trust none of them until `verify` has passed.

    `on_progress` is given the bytes received so far, and the total if the server told it.
    """

    def __init__(
        self, address: str, checksum: str | None, on_progress: Callable[[int, int | None], None]
    ) -> None:
        self._address = address
        self._position = 0
        self._size: int | None = None
        self._algorithm, _, self._expected = (checksum or "sha256:").partition(":")
        self._digest = hashlib.new(self._algorithm.removeprefix("git-"), usedforsecurity=False)
        self._chunks = self._hashed(on_progress)
        self._pending = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or next(self._chunks, b"")
        count = min(len(buffer), len(pending))
        buffer[:count], self._pending = pending[:count], pending[count:]
        return count

    def close(self) -> None:
        self._chunks.close()
        super().close()

    def verify(self) -> None:
        """Raise unless all that was read so far has the expected checksum."""
        if self._expected and (found := self._digest.hexdigest()) != self._expected:
            raise OSError(f"its {self._algorithm} checksum is {found}, not {self._expected}")

    def _hashed(self, on_progress: Callable[[int, int | None], None]) -> Generator[bytes]:
        for chunk in self._resumed():
            if self._algorithm == "git-sha1" and self._position == len(chunk):
                self._digest.update(f"blob {self._size}\0".encode())
            self._digest.update(chunk)
            on_progress(self._position, self._size)
            yield chunk

    def _resumed(self) -> Generator[bytes]:
        failures = 0
        while True:
            start = self._position
            try:
                yield from self._rest()
                return
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                status = getattr(getattr(error, "response", None), "status_code", None)
                pauses = LATER_PAUSES if self._position else FIRST_PAUSES
                failures = 0 if self._position > start else failures + 1
                is_final = status is not None and status < 500 and status != 429
                if is_final or failures >= len(pauses):
                    cause = f"it answered {status}" if status else "the connection failed"
                    raise OSError(cause) from error
                time.sleep(pauses[failures])

    def _rest(self) -> Generator[bytes]:
        """The bytes from the current position on, for as long as one connection lasts."""
        # Offsets and checksums are those of the file itself, not of a compressed transfer.
        headers = {"Accept-Encoding": "identity"}
        if self._position:
            headers["Range"] = f"bytes={self._position}-"
        with requests.get(self._address, headers=headers, stream=True, timeout=TIMEOUT) as reply:
            reply.raise_for_status()
            # A server that ignores the range starts again from the first byte.
            offset = self._position if reply.status_code == 206 else 0
            if length := reply.headers.get("Content-Length"):
                self._size = offset + int(length)
            # Unlike iter_content, read1 hands over the bytes that came just before a drop.
            while chunk := reply.raw.read1(CHUNK):
                new = chunk[self._position - offset :]
                offset += len(chunk)
                if new:
                    self._position = offset
                    yield new
