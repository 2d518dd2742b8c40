"""Runs each unit as a Slurm job, through submitit."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError

from benchmarks.config.options import SlurmOptions
from benchmarks.errors import InputError, UnitError, explain
from benchmarks.execution.cache import Cache
from benchmarks.execution.hardware import check_device, resolve_device
from benchmarks.execution.pool import Inline
from benchmarks.execution.worker import execute
from benchmarks.units.unit import Unit

DEFAULT_JOBS = 16
ATTEMPTS = 5
POLL_SECONDS = 5.0
# A shared file system may show a finished job's answer late. NFS caches a listing for a minute.
GRACE_SECONDS = 65.0
# sbatch lets these override a job's script, on which finding the job and its answer relies.
_OURS = ("JOB_NAME", "ARRAY_INX", "WAIT", "REQUEUE", "OUTPUT", "ERROR", "TIMELIMIT")


@dataclass
class _Request:
    unit: Unit
    cache: Cache
    checkpoint_every: float
    future: Future[None] = field(default_factory=Future)
    attempts: int = 0
    refusals: int = 0
    last_seen: float = 0


class Slurm:
    """Keeps at most `jobs` jobs in the queue. One that leaves it without an answer was killed,
    pre-empted or timed out, and is submitted again: the unit goes on from its checkpoint.

    Once Slurm has taken a job, a refusal is likely to be a limit on the queue or a busy controller,
    so a refused job waits and is offered again.
    """

    def __init__(self, options: SlurmOptions, device: str, jobs: int | None, out: Path) -> None:
        check_device(device)
        if device.startswith("cuda") and not options.gpus:
            raise InputError(f"--device {device} needs a GPU, but --gpus is 0")
        for command in "sbatch", "srun", "squeue", "scancel":
            if not shutil.which(command):
                raise InputError(f"--slurm needs {command}, which is not on the PATH")
        if "%" in str(out.resolve()):
            raise InputError("Slurm reads a % in a path as a pattern; choose another --out")
        gpus = 0 if device == "cpu" else options.gpus
        # A job that was promised a GPU must fail without one, not crawl along on its CPU.
        self.device = ("cuda" if gpus else "cpu") if device == "auto" else device
        self.slots = jobs or DEFAULT_JOBS

        given = ["PARTITION"] if options.partition else []
        for name in *_OURS, *given:
            os.environ.pop(f"SBATCH_{name}", None)

        # Jobs travel as pickles, so their folder is new and only this user can write to it.
        out.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="lam-slurm-", dir=out.resolve()))
        # With -P, a `benchmarks` folder in the working directory cannot shadow this package.
        python = f"exec {shlex.quote(sys.executable)} -P"
        self.cluster = submitit.SlurmExecutor(self.folder, python=python)
        self.cluster.update_parameters(
            job_name=self.folder.name,
            partition=options.partition,
            time=options.minutes,
            gres=f"gpu:{gpus}" if gpus else None,
            stderr_to_stdout=True,
            wckey=None,
            # These keep submitit's warning signal and Slurm from requeuing a job uncounted.
            use_srun=False,
            additional_parameters={"no-requeue": True},
        )
        self._requests: dict[submitit.Job, _Request] = {}
        self._refused: list[_Request] = []
        self._keeps_logs = self._has_sent = False
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def submit(self, unit: Unit, cache: Cache, checkpoint_every: float) -> Future[None]:
        if unit.light:
            return Inline("cpu").submit(unit, cache, checkpoint_every)
        request = _Request(unit, cache, checkpoint_every)
        with self._lock:
            self._send(request)
        return request.future

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        # By name, which also finds a job that was interrupted on its way to the queue.
        self._ask("scancel")
        if not self._keeps_logs:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _send(self, request: _Request) -> None:
        work = request.unit, request.cache, request.checkpoint_every, self.device
        try:
            self._requests[self.cluster.submit(_run_job, *work)] = request
        except FailedJobError as error:
            if not self._has_sent:
                raise InputError(f"Slurm refused a job: {error}") from error
            # While our own jobs fill the queue, waiting is sure to end.
            request.refusals += not self._requests
            if request.refusals < ATTEMPTS:
                self._refused.append(request)
            else:
                cause = " ".join(str(error).split())
                request.future.set_exception(UnitError(f"{request.unit}: Slurm refused: {cause}"))
            return
        request.attempts, request.last_seen, self._has_sent = (
            request.attempts + 1,
            time.monotonic(),
            True,
        )

    def _watch(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            with self._lock:
                # submitit would ask sacct, which knows nothing on a cluster without accounting.
                queue = self._ask("squeue", "--all", "--noheader", "--format=%i")
                for job, request in list(self._requests.items()):
                    if queue is None or job.job_id in queue.split():
                        request.last_seen = time.monotonic()
                    is_lost = time.monotonic() - request.last_seen > GRACE_SECONDS
                    if is_lost or job.paths.result_pickle.exists():
                        self._settle(job, self._requests.pop(job))
                waiting, self._refused = self._refused, []
                for request in waiting:
                    self._send(request)

    def _settle(self, job: submitit.Job, request: _Request) -> None:
        try:
            if job.paths.result_pickle.exists():
                failure = job.result()
            elif request.attempts < ATTEMPTS:
                self._send(request)
                return
            else:
                failure = (
                    f"{request.unit}: its job was stopped {ATTEMPTS} times, perhaps for lack of "
                    "--time or memory"
                )
        except Exception as error:  # The run would otherwise wait for this unit for ever.
            failure = f"{request.unit}: {explain(error)}"
        if failure:
            self._keeps_logs = True
            request.future.set_exception(UnitError(f"{failure} (log: {job.paths.stdout})"))
        else:
            request.future.set_result(None)

    def _ask(self, *command: str) -> str | None:
        """The output of a command on this run's jobs, or None if Slurm did not answer."""
        # A user's own defaults, such as SQUEUE_STATES, would change which jobs are meant.
        env = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
        if "SBATCH_CLUSTERS" in env:
            env["SLURM_CLUSTERS"] = env["SBATCH_CLUSTERS"]
        done = subprocess.run(
            [*command, f"--name={self.folder.name}"], env=env, capture_output=True, text=True
        )
        return None if done.returncode else done.stdout


def _run_job(unit: Unit, cache: Cache, checkpoint_every: float, device: str) -> str | None:
    """What a job does. It returns why the unit failed, if it did."""
    # submitit ignores SIGTERM, so a cancelled job would hold its GPU until Slurm kills it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        execute(unit, cache, checkpoint_every, resolve_device(device))
    except (InputError, UnitError) as error:
        return str(error)
    return None
