"""Downloads. Files are unpacked aside as they arrive, and moved into place once checked."""

import errno
import gzip
import io
import shutil
import tarfile
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from urllib.parse import urljoin

import requests
from filelock import FileLock
from rich import progress
from rich.console import Console

from benchmarks.data.catalog import describe, find, grade
from benchmarks.data.dataset import DataError
from benchmarks.data.files import has_checksum, reading
from benchmarks.data.reader import Download, Reader
from benchmarks.data.stream import CHUNK, CrawlError, Stream, Transfer
from benchmarks.store import digest

PROBE_SECONDS = 4.0


def obtain(datasets: Iterable[str | Reader], data_dir: Path, download: bool) -> dict[str, str]:
    """Fetch what is missing, if allowed to. Returns why each set that is still missing is so."""
    missing = {each.name: each for each in map(find, datasets) if each.missing(data_dir)}
    reasons = dict.fromkeys(missing, "downloads are turned off")
    servers = {}
    for name, reader in missing.items():
        if reader.on_request:
            reasons[name] = f"only `lam data fetch {name}` starts so large a download"
        elif download:
            servers[name] = [_servers(each) for each in _pending(reader, data_dir)]
    answering = _answering({url for needs in servers.values() for each in needs for url in each})
    for name, needs in servers.items():
        if silent := [each for each in needs if not each & answering]:
            reasons[name] = f"no answer from {' or '.join(sorted(silent[0]))}"
            continue
        try:
            fetch(missing[name], data_dir)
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


def _pending(reader: Reader, data_dir: Path) -> list[Download]:
    return [each for each in reader.downloads if not (data_dir / reader.name / each.gives).exists()]


def fetch(dataset: str | Reader, data_dir: Path) -> None:
    """State a data set's size and terms, and download what it lacks. Nothing is overwritten."""
    reader = find(dataset)
    folder = data_dir / reader.name
    if not reader.missing(data_dir):
        grade(reader, data_dir)  # which names a damaged file
    elif _pending(reader, data_dir):
        console = Console(stderr=True, markup=False, highlight=False)
        console.print(describe(reader))
        with reading(folder):
            folder.mkdir(parents=True, exist_ok=True)
            if (free := shutil.disk_usage(folder).free / 1e9) < reader.gigabytes:
                raise OSError(f"needs {reader.gigabytes:g} GB of disk, but {free:.1f} GB are free")
            with FileLock(data_dir / f".{reader.name}.lock"):
                for download in _pending(reader, data_dir):
                    _download(download, folder, console, spooled=not reader.on_request)
    if missing := reader.missing(data_dir):
        raise DataError(f"{missing[0]} is missing: move its folder away and fetch again")


def _download(download: Download, folder: Path, console: Console, spooled: bool) -> None:
    """Try each address. One that crawls is left for the others, and taken up if they all fail."""
    staging, faults = folder / ".partial", []
    spools = {each: folder / f".partial-{digest(each)}" for each in download.addresses}
    tries = [(address, spooled and len(spools) > 1) for address in spools]
    for address, hurried in tries:
        shutil.rmtree(staging, ignore_errors=True)  # a killed run may have left one
        staging.mkdir()
        try:
            with (
                _progress(download.name, console) as show,
                spools[address].open("a+b") if spooled else nullcontext() as spool,
            ):
                _receive(download, Transfer(address, show, spool, hurried), staging)
            (folder / download.gives).parent.mkdir(parents=True, exist_ok=True)
            (staging / download.gives).rename(folder / download.gives)
            for path in spools.values():
                path.unlink(missing_ok=True)
            return
        except CrawlError:
            tries.append((address, False))
        except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise  # no mirror can help
            faults.append(f"{address}: {error}")
            # What came before an outage is kept for the next run; what is wrong is not.
            is_outage = isinstance(error, ConnectionError)
            if spooled and not (is_outage and spools[address].stat().st_size):
                spools[address].unlink()
        finally:
            shutil.rmtree(staging)
    raise DataError(f"{download.name} could not be downloaded ({'; '.join(faults)})")


@contextmanager
def _progress(name: str, console: Console) -> Iterator[Callable[[int, int | None], None]]:
    columns = progress.DownloadColumn(), progress.TransferSpeedColumn()
    bar = progress.Progress(*progress.Progress.get_default_columns(), *columns, console=console)
    with bar:
        task = bar.add_task(name, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _receive(download: Download, transfer: Transfer, staging: Path) -> None:
    """Unpack into `staging`. A packed file is checked on its way, as it may never be on disk."""
    expected = download.checksum.split()
    algorithms = [each.partition(":")[0] for each in expected if download.is_packed]
    with Stream(transfer.chunks(), algorithms) as stream:
        buffered = io.BufferedReader(stream, CHUNK)
        content = gzip.GzipFile(fileobj=buffered) if download.is_packed else buffered
        if download.name.endswith((".tar.gz", ".tgz")):
            _extract(content, download.gives, staging)
        else:
            with (staging / download.gives).open("wb") as file:
                shutil.copyfileobj(content, file)
        # The checksum also covers what follows an archive's last member.
        while content.read(CHUNK):
            pass
    if download.is_packed:
        is_right = any(each in expected for each in stream.checksums)
    else:
        is_right = has_checksum(staging / download.gives, download.checksum)
    if not is_right:
        raise OSError(f"its checksum is not {' or '.join(expected)}")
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
