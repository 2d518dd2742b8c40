"""Downloads. Files are unpacked aside as they arrive, and moved into place once checked."""

import errno
import gzip
import io
import shutil
import tarfile
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

import requests
from filelock import FileLock
from rich import progress
from rich.console import Console

from benchmarks.data.catalog import built_in, describe, is_present
from benchmarks.data.dataset import DataError
from benchmarks.data.files import reading
from benchmarks.data.reader import Download
from benchmarks.data.stream import CHUNK, Stream

PROBE_SECONDS = 4.0


def obtain(names: Iterable[str], data_dir: Path, download: bool) -> dict[str, str]:
    """Fetch what is missing, if allowed to. Returns why each set that is still missing is so."""
    missing = [name for name in dict.fromkeys(names) if not is_present(name, data_dir)]
    reasons = dict.fromkeys(missing, "downloads are turned off")
    servers = {}
    for name in missing:
        if built_in(name).on_request:
            reasons[name] = f"only `lam data fetch {name}` starts so large a download"
        elif download:
            servers[name] = [_servers(each) for each in _pending(name, data_dir)]
    answering = _answering({url for needs in servers.values() for each in needs for url in each})
    for name, needs in servers.items():
        if silent := [each for each in needs if not each & answering]:
            reasons[name] = f"no answer from {' or '.join(sorted(silent[0]))}"
            continue
        try:
            fetch(name, data_dir)
            del reasons[name]
        except DataError as error:
            reasons[name] = str(error)
    return reasons


def _servers(download: Download) -> set[str]:
    return {urljoin(address, "/") for address in download.addresses}


def _answering(servers: set[str]) -> set[str]:
    """The servers that reply at all, asked together so that no network costs one short wait."""
    answering = set()

    def ask(server: str) -> None:
        with suppress(requests.RequestException):
            requests.head(server, timeout=PROBE_SECONDS)
            answering.add(server)

    # No timeout covers a name look-up, so these must be threads that can be abandoned.
    threads = [threading.Thread(target=ask, args=[server], daemon=True) for server in servers]
    deadline = time.monotonic() + PROBE_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())
    return answering.copy()


def _pending(name: str, data_dir: Path) -> list[Download]:
    downloads = built_in(name).downloads
    return [each for each in downloads if not (data_dir / name / each.gives).exists()]


def fetch(name: str, data_dir: Path) -> None:
    """State a data set's size and terms, and download what it lacks. Nothing is overwritten."""
    if is_present(name, data_dir):
        return
    folder = data_dir / name
    console = Console(stderr=True, markup=False, highlight=False)
    console.print(describe(name))
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(data_dir / f".{name}.lock"):
            for download in _pending(name, data_dir):
                _download(download, folder, console)
    if missing := built_in(name).missing(data_dir):
        raise DataError(f"{missing[0]} is missing: move its folder away and fetch again")


def _download(download: Download, folder: Path, console: Console) -> None:
    staging = folder / ".partial"
    faults = []
    for address in download.addresses:
        shutil.rmtree(staging, ignore_errors=True)  # a killed run may have left one
        staging.mkdir()
        try:
            _receive(download, address, staging, console)
            (folder / download.gives).parent.mkdir(exist_ok=True)
            (staging / download.gives).rename(folder / download.gives)
            return
        except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise  # no mirror can help
            faults.append(f"{address}: {error}")
        finally:
            shutil.rmtree(staging)
    raise DataError(f"{download.name} could not be downloaded ({'; '.join(faults)})")


def _receive(download: Download, address: str, staging: Path, console: Console) -> None:
    columns = progress.DownloadColumn(), progress.TransferSpeedColumn()
    bar = progress.Progress(*progress.Progress.get_default_columns(), *columns, console=console)
    task = bar.add_task(download.name, total=None)

    def show(done: int, total: int | None) -> None:
        bar.update(task, completed=done, total=total)

    with bar, Stream(address, download.checksum, show) as stream:
        buffered = io.BufferedReader(stream, CHUNK)
        content = gzip.GzipFile(fileobj=buffered) if download.name.endswith("gz") else buffered
        if download.name.endswith((".tar.gz", ".tgz")):
            _extract(content, download.gives, staging)
        else:
            with (staging / download.gives).open("wb") as file:
                shutil.copyfileobj(content, file)
        # The checksum also covers what follows an archive's last member.
        while content.read(CHUNK):
            pass
        stream.verify()
    if not (staging / download.gives).exists():
        raise OSError(f"it does not hold {download.gives}")


def _extract(content: io.BufferedIOBase, keep: str, folder: Path) -> None:
    """Write the regular files at or under `keep`. Links, modes and owners are never applied."""
    with tarfile.open(fileobj=content, mode="r|", bufsize=CHUNK) as archive:
        for member in archive:
            path = Path(member.name)
            if path.anchor or ".." in path.parts:
                raise OSError(f"its member {member.name!r} points outside the folder")
            if member.isfile() and path.is_relative_to(keep):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with (folder / path).open("wb") as file:
                    shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), file)
