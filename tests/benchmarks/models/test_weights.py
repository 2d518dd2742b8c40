"""The Hub's conventions, against a server on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CODE = "from benchmarks.models.weights import *; print(obtain_weights('resnet18.a1_in1k'))"


@pytest.fixture
def obtain(tmp_path):
    """Gives what was printed and the requests made. The server refuses, or stalls if told to."""
    seen, done = [], threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            seen.append((self.path, self.headers.get("Authorization")))
            if "stall" in str(seen[-1]):
                done.wait()
            self.send_error(403)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()

        def call(**variables):
            own = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": tmp_path}
            kept = {name: each for name, each in os.environ.items() if not name.startswith("HF_")}
            command, env = [sys.executable, "-c", CODE], kept | own | variables
            return subprocess.check_output(command, env=env, text=True, timeout=120), seen

        yield call
        done.set()
        server.shutdown()


def test_it_asks_for_a_pinned_revision_with_the_users_token(obtain):
    printed, ((path, token),) = obtain(HF_TOKEN="made-up")
    assert "could not be downloaded" in printed
    assert token == "Bearer made-up"
    assert len(path.split("/")[-2]) == 40


def test_offline_it_asks_nothing(obtain):
    printed, seen = obtain(HF_HUB_OFFLINE="1")
    assert "could not be downloaded" in printed
    assert seen == []


def test_a_server_that_stalls_is_left(obtain):
    assert "Timeout" in obtain(HF_TOKEN="stall", HF_HUB_ETAG_TIMEOUT="1")[0]
