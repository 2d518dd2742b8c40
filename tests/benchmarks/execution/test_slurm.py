"""Jobs on a real one-node Slurm, which these tests start in a temporary folder."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, closing
from itertools import chain, repeat
from unittest.mock import Mock

import pytest
from submitit.core.utils import FailedJobError

from benchmarks.config.options import SlurmOptions
from benchmarks.config.plugins import Code
from benchmarks.config.registry import from_file
from benchmarks.errors import InputError
from benchmarks.execution import slurm
from benchmarks.execution.cache import Cache
from benchmarks.execution.pool import Inline
from benchmarks.execution.scheduler import Scheduler
from benchmarks.execution.slurm import Slurm
from benchmarks.units.sweeps import Model
from benchmarks.units.trial import Trial

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
{binding}
NodeName=node NodeHostname=localhost NodeAddr={address} CPUs=4
PartitionName=main Nodes=node Default=YES
PartitionName=other Nodes=node
"""


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch, until):
    folder = tmp_path_factory.mktemp("slurm")
    # Slurm listens either everywhere or on the address of the host's own name.
    own = socket.gethostbyname(socket.gethostname())
    is_loopback = own.startswith("127.")
    configuration = CONFIGURATION.format(
        address=own if is_loopback else "127.0.0.1",
        binding="CommunicationParameters=NoCtldInAddrAny,NoInAddrAny" * is_loopback,
        ports=free_ports(),
        user=getpass.getuser(),
        folder=folder,
    )
    (folder / "slurm.conf").write_text(configuration)
    # No job is confined, but under cgroup v2 slurmd would ask systemd for a scope, as root.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "state").mkdir()
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(slurm, "GRACE_SECONDS", 0.3)
    monkeypatch.setenv("SBATCH_JOB_NAME", "a-users-own-default")

    with ExitStack() as stack:

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command))
            stack.callback(daemon.terminate)
            return daemon

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        munge = start(
            "munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files
        )
        until(lambda: munge.poll() is not None or (folder / "munge.socket").exists())
        daemons = [munge, start("slurmctld", "-D"), start("slurmd", "-D", "-N", "node")]

        def is_up():
            assert all(daemon.poll() is None for daemon in daemons)
            return ask("sinfo", "--noheader", "--format=%t") == ["idle"]

        until(is_up)
        yield
        ask("scancel", "--me")
        until(lambda: not ask("squeue", "--noheader"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out {a} b"


@pytest.mark.slurm
def test_a_killed_job_goes_on_and_equals_a_local_run(cluster, sweep, cache, probe, contents, out):
    unit = sweep(trunk="cnn")
    trial = Trial(unit.source, 0, Code.of(from_file(probe.file)[0]), None, [[Model(unit, 0)]])
    probe.hold()
    with closing(Slurm(SlurmOptions("other", minutes=7, gpus=0), "auto", 2, out)) as executor:
        future = executor.submit(unit, cache, 0)
        os.kill(probe.next_held(), signal.SIGKILL)
        probe.next_held()
        ((job, partition, limit),) = [each.split(",") for each in ask("squeue", "-ho", "%i,%P,%l")]
        assert (partition, limit) == ("other", "7:00")
        ask("scancel", job)  # Slurm stops a pre-empted or timed-out job in the same way.
        probe.next_held()
        probe.release()
        future.result()
        Scheduler(cache, executor, 0).require([trial])
        assert [path.parent.stat().st_mode & 0o777 for path in out.rglob("*_submitted.pkl")] == [
            0o700
        ] * 3  # Three attempts at the sweep, and no job for the trial.
    assert probe.steps() == [1, 2, 3, 3, 3, 4, 5]
    assert not list(out.iterdir())
    assert not list(cache.folder.rglob("*.pkl"))

    Scheduler(local := Cache(cache.folder / "local"), Inline("cpu"), 60).require([trial])
    assert contents(unit, cache) == contents(unit, local)
    assert contents(trial, cache) == contents(trial, local)


@pytest.mark.slurm
def test_failures_are_bounded_and_explained(cluster, sweep, cache, probe, out, monkeypatch):
    monkeypatch.setattr(slurm, "ATTEMPTS", 2)
    probe.hold()
    with closing(Slurm(SlurmOptions(), "cpu", 2, out)) as executor:
        killed, greedy = (
            executor.submit(u, cache, 0) for u in (sweep(), sweep(objective="Greedy"))
        )
        for _ in range(2):
            os.kill(probe.next_held(), signal.SIGKILL)
        assert "its job was stopped 2 times" in str(killed.exception())
        assert "out of memory" in str(greedy.exception())
    assert len(list(out.rglob("*_log.out"))) == 3  # The unit that failed by itself ran once.


@pytest.mark.slurm
@pytest.mark.parametrize(
    ("options", "reason"),
    [(SlurmOptions("nowhere", gpus=0), "invalid partition"), (SlurmOptions(gpus=1), "gres")],
)
def test_a_refused_job_gives_slurms_reason(options, reason, cluster, sweep, cache, out):
    executor = Slurm(options, "auto", 2, out)
    with closing(executor), pytest.raises(InputError, match=f"refused a job.*{reason}"):
        executor.submit(sweep(), cache, 0)


@pytest.mark.slurm
def test_the_command_bounds_its_jobs_and_ctrl_c_cancels_them(cluster, start_lam, until):
    endless = "--set=recipes.power.warm_up.epochs=100_000_000"
    options = "--profile=smoke", "--only=cvar-synthetic", "--gpus=0", "--jobs=2", endless
    process = start_lam("reproduce", "--slurm", *options)
    until(lambda: ask("squeue", "-ho", "%T") == ["RUNNING"] * 2)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=120)[1].startswith("Interrupted.")
    until(lambda: ask("squeue", "--states=all", "-ho", "%T") == ["CANCELLED"] * 2)


@pytest.mark.parametrize(
    ("options", "device", "message"),
    [
        (SlurmOptions(), "auto", "--slurm needs sbatch"),
        (SlurmOptions(gpus=0), "cuda", "--gpus is 0"),
        (SlurmOptions(), "gpu", "--device must be"),
    ],
)
def test_a_run_that_cannot_start_is_refused_at_once(options, device, message, out, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda command: None)
    with pytest.raises(InputError, match=message):
        Slurm(options, device, None, out)
    assert not out.exists()


@pytest.fixture
def mock(monkeypatch, out):
    """An executor whose queue is always empty, and whose sbatch does as a script says."""
    monkeypatch.setattr(shutil, "which", lambda command: command)
    monkeypatch.setattr(Slurm, "_ask", lambda self, *command: "")
    monkeypatch.setattr(slurm, "POLL_SECONDS", 0.01)

    def start(*script):
        jobs = []

        def submit(*work):
            jobs.append(job := Mock(job_id="1", **{"result.return_value": None}))
            if (polls := script[len(jobs) - 1]) == "refuse":
                raise FailedJobError("too many jobs")
            job.paths.result_pickle.exists.side_effect = chain([False] * polls, repeat(True))
            return job

        executor = Slurm(SlurmOptions(), "cpu", 2, out)
        monkeypatch.setattr(executor.cluster, "submit", submit)
        return executor, jobs

    return start


def test_an_answer_that_shows_late_is_waited_for(mock, sweep, cache):
    executor, jobs = mock(5)
    with closing(executor):
        assert executor.submit(sweep(), cache, 0).exception(60) is None
    assert len(jobs) == 1


@pytest.mark.parametrize(("refusals", "fails"), [(2, False), (20, True)])
def test_a_refused_job_is_offered_again_and_stops_no_other(mock, sweep, cache, refusals, fails):
    executor, _ = mock(1, *["refuse"] * refusals, 0)
    with closing(executor):
        first, second = (executor.submit(sweep(seed), cache, 0) for seed in (0, 1))
        assert first.exception(60) is None
        assert ("too many jobs" in str(second.exception(60))) == fails
