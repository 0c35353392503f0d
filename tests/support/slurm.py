"""A real one-node Slurm on loopback, with all of its state in one folder."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
DAEMONS = ("munged", "slurmctld", "slurmd")
CONF = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MaxArraySize=5
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=20000
PartitionName=p Nodes=ALL Default=YES State=UP
"""
LAUNCHER = "slurm --max-array-size 4 --grace-seconds 1"


def is_installed():
    return all(shutil.which(name, path=SEARCH_PATH) for name in (*DAEMONS, "sbatch"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return outcome


def ask(env, *command):
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=False).stdout.split()


@contextmanager
def running_slurm():
    """Yields the variables that point Slurm's commands at it."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        env = {"SLURM_CONF": str(folder / "slurm.conf")}
        facts = {
            "host": socket.gethostname().split(".")[0],
            "user": getpass.getuser(),
            "ports": [free_port(), free_port()],
        }
        (folder / "slurm.conf").write_text(CONF.format(folder=folder, **facts))
        (folder / "munge.key").write_bytes(secrets.token_bytes(1024))
        (folder / "munge.key").chmod(0o600)

        def start(name, *options):
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            command = [shutil.which(name, path=SEARCH_PATH), *options]
            daemon = subprocess.Popen(command, env=os.environ | env, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)

        files = (f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists, "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_until(lambda: ask(env, "sinfo", "--noheader", "--format=%t") == ["idle"], "Slurm's node")
        yield env
