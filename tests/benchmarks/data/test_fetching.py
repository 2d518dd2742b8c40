"""Downloads, against a server on loopback that misbehaves on request."""

import gzip
import hashlib
import io
import random
import socket
import tarfile
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks import data
from benchmarks.data import catalog, fetching, stream

CONTENT = random.Random(0).randbytes(300_000)


class Handler(BaseHTTPRequestHandler):
    """Serves /<behaviour>/<file name>."""

    def do_HEAD(self):
        self.send_error(403)

    def do_GET(self):
        _, behaviour, name = self.path.split("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((behaviour, name, start))
        count = len(self.server.requests)
        if behaviour == "failing" or (behaviour == "flaky" and count == 1):
            return self.send_error(500)
        if behaviour == "refusing":
            return self.send_error(403)
        if behaviour == "outage" and 1 < count < 12:
            return self.send_error(503) if count % 2 else self.reply(200, b"<html>Log in</html>")
        if name not in self.server.files:
            return self.send_error(404)
        if behaviour in ("rangeless", "stuck"):
            start = 0
        body = self.server.files[name][start:]
        if behaviour == "wrong":
            body = body[:-1] + bytes([body[-1] ^ 1])
        limits = {"dropping": 10_000, "rangeless": 110_000 * count, "stuck": 100_000}
        if behaviour == "crawling":
            time.sleep(0.03)
        limit = 10_000 if behaviour in ("outage", "crawling") else limits.get(behaviour)
        return self.reply(206 if start else 200, body, limit)

    def reply(self, status, body, limit=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:limit])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []

        def behave(*behaviours):
            bases = [f"http://127.0.0.1:{server.server_port}/{each}" for each in behaviours]
            monkeypatch.setenv("LAM_DATA_MIRROR", " ".join(bases))

        def publish(name, files):
            """Serve `files` as the data set's, and have the catalog expect their checksums."""
            server.files.update(files)
            reader = catalog.built_in(name)
            downloads = [
                replace(each, checksum=checksum(each.checksum, files[each.name]))
                for each in reader.downloads
            ]
            monkeypatch.setattr(reader, "downloads", downloads)

        server.behave, server.publish = behave, publish
        behave("good")
        monkeypatch.setattr(catalog.built_in("aves"), "gigabytes", 0)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(stream, "FIRST_PAUSES", (0, 0))
        monkeypatch.setattr(stream, "LATER_PAUSES", (0, 0, 0))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def checksum(like, content):
    algorithm = like.partition(":")[0]
    if algorithm == "git-sha1":
        content = b"blob %d\0" % len(content) + content
    return f"{algorithm}:{hashlib.new(algorithm.removeprefix('git-'), content).hexdigest()}"


def archive(members):
    """A .tar.gz of files (bytes) and symbolic links (str)."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def inaturalist():
    files = {f"{name}.tar.gz": archive({name: b"[]"}) for name in catalog.built_in("aves").files}
    photos = {"train_val2018/Plantae/1/a.jpg": CONTENT, "train_val2018/Aves/2/b.jpg": b"bird"}
    return files | {"train_val2018.tar.gz": archive(photos)}


@pytest.mark.parametrize(
    "behaviours",
    [
        "good",
        "dropping",
        "rangeless",
        "flaky",
        "failing good",
        "refusing good",
        "wrong good",
        "stuck good",
    ],
)
def test_a_download_survives_a_bad_server(server, tmp_path, behaviours):
    server.publish("tnbc", {"cellData.csv": CONTENT})
    server.behave(*behaviours.split())
    data.fetch("tnbc", tmp_path)
    assert files_in(tmp_path / "tnbc") == {"cellData.csv": CONTENT}
    assert data.grade_on_disk("tnbc", tmp_path) == "official"


def test_a_dropped_connection_resumes_where_it_stopped(server, tmp_path):
    packed = gzip.compress(CONTENT)
    server.publish("covertype", {"covtype.data.gz": packed})
    server.behave("dropping")
    data.fetch("covertype", tmp_path)
    assert files_in(tmp_path / "covertype") == {"covtype.data": CONTENT}
    assert [start for _, _, start in server.requests] == list(range(0, len(packed), 10_000))


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("wrong", "checksum"), ("failing", "answered 500"), ("refusing", "answered 403")],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(server, tmp_path, behaviour, cause):
    server.publish("tnbc", {"cellData.csv": CONTENT})
    server.behave(behaviour)
    with pytest.raises(data.DataError, match=f"cellData.csv.*{cause}"):
        data.fetch("tnbc", tmp_path)
    assert not list((tmp_path / "tnbc").iterdir())


def test_the_next_run_takes_up_what_an_outage_cut_short(server, tmp_path):
    server.publish("tnbc", {"cellData.csv": CONTENT})
    server.behave("outage")
    with pytest.raises(data.DataError, match=r"answered 503|connection failed"):
        data.fetch("tnbc", tmp_path)
    assert not data.is_present("tnbc", tmp_path)
    server.requests[:] = [None] * 20
    data.fetch("tnbc", tmp_path)
    assert server.requests[20][2] == 10_000
    assert files_in(tmp_path / "tnbc") == {"cellData.csv": CONTENT}


def test_a_download_too_large_to_keep_waits_out_any_outage(server, tmp_path):
    server.publish("aves", inaturalist())
    (tmp_path / "aves").mkdir()
    for name in catalog.built_in("aves").files:
        (tmp_path / "aves" / name).touch()
    server.behave("outage")
    data.fetch("aves", tmp_path)
    assert [start for _, _, start in server.requests[:13]] == [0, *[10_000] * 11, 20_000]
    assert (tmp_path / "aves/train_val2018/Aves/2/b.jpg").read_bytes() == b"bird"


@pytest.mark.parametrize(("mirror", "last"), [("good", "good"), ("refusing", "crawling")])
def test_a_server_that_crawls_is_left_if_another_works(server, tmp_path, monkeypatch, mirror, last):
    monkeypatch.setattr(stream, "LEAST_RATE", 10**6)
    monkeypatch.setattr(stream, "RATE_SECONDS", 0.05)
    server.publish("tnbc", {"cellData.csv": CONTENT[:60_000]})
    server.behave("crawling", mirror)
    data.fetch("tnbc", tmp_path)
    assert (mirror, "cellData.csv", 0) in server.requests[1:3]
    assert server.requests[-1][0] == last
    assert server.requests.count(("crawling", "cellData.csv", 0)) == 1
    assert files_in(tmp_path / "tnbc") == {"cellData.csv": CONTENT[:60_000]}


def test_disk_space_is_checked_first(server, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog.built_in("aves"), "gigabytes", 10**9)
    with pytest.raises(data.DataError, match=r"GB of disk, but [\d.]+ GB are free"):
        data.fetch("aves", tmp_path)
    assert not server.requests


def test_a_users_file_may_have_downloads_and_either_of_two_checksums(server, tmp_path):
    server.files["rows.gz"] = packed = gzip.compress(CONTENT)
    address = f"http://127.0.0.1:{server.server_port}/good/rows.gz"
    either = f"md5:0 {checksum('sha256:', packed)}"
    (tmp_path / "mine.py").write_text(
        "from benchmarks.data import Download, Reader\nclass Mine(Reader):\n    name = 'mine'\n"
        f"    downloads = (Download('{address}', '{either}', holds='rows'),)"
    )
    assert not data.obtain([data.OwnFile(tmp_path / "mine.py")], tmp_path, download=True)
    assert files_in(tmp_path / "mine") == {"rows": CONTENT}


def test_a_sound_archive_with_another_checksum_is_not_used(server, tmp_path):
    members = dict.fromkeys(catalog.built_in("cifar10").files, b"x")
    server.files["cifar-10-binary.tar.gz"] = archive(members)
    with pytest.raises(data.DataError, match="checksum is not sha256"):
        data.fetch("cifar10", tmp_path)
    assert not list((tmp_path / "cifar10").iterdir())


def test_only_the_birds_of_inaturalist_are_kept_and_its_terms_come_first(server, tmp_path, capsys):
    server.publish("aves", inaturalist())
    server.behave("dropping")
    data.fetch("aves", tmp_path)
    annotations = dict.fromkeys(catalog.built_in("aves").files, b"[]")
    assert files_in(tmp_path / "aves") == annotations | {"train_val2018/Aves/2/b.jpg": b"bird"}
    said = " ".join(capsys.readouterr().err.split())
    assert said.startswith(data.describe("aves"))
    assert "120 GB" in said
    assert "non-commercial" in said


@pytest.mark.parametrize("name", ["cifar-10-batches-bin/../../../outside", "{folder}/outside"])
def test_an_archive_cannot_name_a_file_outside_its_folder(server, tmp_path, name):
    members = {name.format(folder=tmp_path): b"x"}
    server.publish("cifar10", {"cifar-10-binary.tar.gz": archive(members)})
    with pytest.raises(data.DataError, match="outside the folder"):
        data.fetch("cifar10", tmp_path)
    assert not (tmp_path / "outside").exists()


def test_an_archive_cannot_write_through_a_link(server, tmp_path):
    members = {"cifar-10-batches-bin/link": str(tmp_path), "cifar-10-batches-bin/link/out": b"x"}
    members |= dict.fromkeys(catalog.built_in("cifar10").files, b"x")
    server.publish("cifar10", {"cifar-10-binary.tar.gz": archive(members)})
    data.fetch("cifar10", tmp_path)
    assert data.is_present("cifar10", tmp_path)
    assert not (tmp_path / "out").exists()


def test_only_what_is_missing_is_fetched_and_a_killed_run_leaves_no_trace(server, tmp_path):
    server.publish("svhn", {"train_32x32.mat": b"train", "test_32x32.mat": b"test"})
    (tmp_path / "svhn/.partial").mkdir(parents=True)
    (tmp_path / "svhn/.partial/test_32x32.mat").write_bytes(b"te")
    (tmp_path / "svhn/train_32x32.mat").write_bytes(b"mine")
    data.fetch("svhn", tmp_path)
    assert files_in(tmp_path / "svhn") == {"train_32x32.mat": b"mine", "test_32x32.mat": b"test"}


def test_obtain_fetches_what_it_can_and_never_starts_aves(server, tmp_path):
    server.publish("tnbc", {"cellData.csv": CONTENT})
    reasons = data.obtain(["aves", "tnbc", "covertype", "power"], tmp_path, download=True)
    assert reasons.keys() == {"aves", "covertype"}
    assert "answered 404" in reasons["covertype"]
    assert [name for _, name, _ in server.requests] == ["cellData.csv", "covtype.data.gz"]


def test_obtain_asks_nothing_when_downloads_are_off(server, tmp_path):
    reasons = data.obtain(["tnbc", "power"], tmp_path, download=False)
    assert reasons == {"tnbc": "downloads are turned off"}
    assert not server.requests


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_with_no_network_no_download_is_begun(monkeypatch, tmp_path, listening):
    monkeypatch.setattr(fetching, "PROBE_SECONDS", 0.2)
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        base = f"http://127.0.0.1:{dead.getsockname()[1]}/"
        monkeypatch.setenv("LAM_DATA_MIRROR", base)
        names = ["cub", "tnbc", "cifar10", "svhn", "covertype"]
        reasons = data.obtain(names, tmp_path, download=True)
    assert reasons == dict.fromkeys(names, f"no answer from {base}")
    assert not list(tmp_path.iterdir())
