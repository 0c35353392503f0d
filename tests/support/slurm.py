"""A real two-node Slurm on loopback, with all of its state in one folder."""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
DAEMONS = ("munged", "slurmctld", "slurmd")
CONF = """\
ClusterName={name}
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={munge},cred_expire=6
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MaxArraySize=5
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
ReturnToService=2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[1]} CPUs=1 RealMemory=20000
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port={ports[2]} CPUs=1 RealMemory=20000
PartitionName=p Nodes=ALL Default=YES State=UP
"""
LAUNCHER = "slurm --max-array-size 4 --grace-seconds 1 --poll-seconds 2"
NODES = ("n1", "n2")
# Each hides live jobs from a plain squeue or scancel.
FILTERS = {
    "SQUEUE_STATES": "PENDING",
    "SQUEUE_PARTITION": "other",
    "SQUEUE_ACCOUNT": "other",
    "SCANCEL_STATE": "SUSPENDED",
}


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


class Cluster:
    def __init__(self, folder, name="test", settings="", munge=None):
        self.folder, self.daemons, self.munge = folder, {}, munge or folder / "munge.socket"
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        facts = {"host": socket.gethostname().split(".")[0], "user": getpass.getuser(), "name": name}
        conf = CONF.format(folder=folder, munge=self.munge, ports=[free_port() for _ in range(3)], **facts)
        (folder / "slurm.conf").write_text(conf + settings)

    def start(self, role, program, *options):
        command = [shutil.which(program, path=SEARCH_PATH), *options]
        with (self.folder / f"{role}.log").open("a") as log:
            self.daemons[role] = subprocess.Popen(command, env=os.environ | self.env, stdout=log, stderr=log)

    def start_munge(self):
        (self.folder / "munge.key").write_bytes(secrets.token_bytes(1024))
        (self.folder / "munge.key").chmod(0o600)
        files = (f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        self.start("munge", "munged", "--foreground", "--force", f"--socket={self.munge}", *files)
        wait_until(self.munge.exists, "munged")

    def start_controller(self):
        self.start("controller", "slurmctld", "-D")

    def start_node(self, node):
        self.start(node, "slurmd", "-D", "-N", node)

    def stop(self, role):
        """A node's tasks run on without its daemon, as they do when only its network fails."""
        daemon = self.daemons.pop(role)
        daemon.terminate()
        daemon.wait()

    def close(self):
        for role in reversed(list(self.daemons)):
            self.stop(role)

    def ask(self, *command):
        return ask(self.env, *command)

    def queue(self, *options):
        return self.ask("squeue", "--noheader", "--array", "--format=%i", *options)

    def wait_until_idle(self):
        wait_until(lambda: self.ask("sinfo", "--noheader", "--format=%t") == ["idle"], "Slurm's nodes")


@contextmanager
def running_cluster(name="test", settings="", munge=None):
    """`munge` is the socket of a munged that runs already."""
    with tempfile.TemporaryDirectory() as folder, closing(Cluster(Path(folder), name, settings, munge)) as cluster:
        if not munge:
            cluster.start_munge()
        cluster.start_controller()
        for node in NODES:
            cluster.start_node(node)
        cluster.wait_until_idle()
        yield cluster


@contextmanager
def running_slurm():
    """Yields the variables that point Slurm's commands at it."""
    with running_cluster() as cluster:
        yield cluster.env
