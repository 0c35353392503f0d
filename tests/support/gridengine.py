"""A real one-node Grid Engine from Debian's packages, as a private cell in one folder."""

import getpass
import os
import re
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.slurm import ask, free_port, wait_until

PROGRAMS, DEFAULTS = Path("/usr/lib/gridengine"), Path("/usr/share/gridengine")
LAUNCHER = "sge --max-array-size 4 --grace-seconds 1 --poll-seconds 2"


def is_installed():
    return all((PROGRAMS / name).exists() for name in ("sge_qmaster", "sge_execd", "qsub"))


def with_values(text, **values):
    for name, value in values.items():
        text = re.sub(rf"^{name}\s.*$", f"{name} {value}", text, flags=re.MULTILINE)
    return text


@contextmanager
def running_grid_engine():
    """Yields the variables that point Grid Engine's commands at it."""
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = {name: str(free_port()) for name in ("SGE_QMASTER_PORT", "SGE_EXECD_PORT")}
        env = {"SGE_ROOT": str(root), "SGE_CELL": "default", **ports}

        def call(name, *arguments):
            done = subprocess.run([PROGRAMS / name, *arguments], env=os.environ | env, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        def written(name, text):
            (root / name).write_text(text)
            return root / name

        def start(name):
            log = stack.enter_context((root / f"{name}.log").open("w"))
            daemon = subprocess.Popen([PROGRAMS / name], env=os.environ | env | {"SGE_ND": "1"}, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.kill)

        for folder in ("default/common", "db", "qmaster/job_scripts", "execd"):
            (root / folder).mkdir(parents=True)
        for name in ("bin", "lib", "util", "utilbin"):
            (root / name).symlink_to(Path("/var/lib/gridengine", name))
        places = {"admin_user": "none", "spooling_params": root / "db", "qmaster_spool_dir": root / "qmaster"}
        written("default/common/bootstrap", with_values((DEFAULTS / "default-bootstrap").read_text(), **places))
        written("default/common/act_qmaster", "localhost\n")
        written("default/common/host_aliases", f"localhost {socket.gethostname()}\n")
        settings = {"execd_spool_dir": root / "execd", "min_uid": 0, "min_gid": 0, "load_report_time": "00:00:02"}
        configuration = with_values((DEFAULTS / "default-configuration").read_text(), login_shells="none", **settings)
        call("spoolinit", "berkeleydb", "libspoolb", root / "db", "init")
        call("spooldefaults", "configuration", written("configuration", configuration))
        call("spooldefaults", "complexes", DEFAULTS / "util/resources/centry")
        call("spooldefaults", "usersets", DEFAULTS / "util/resources/usersets")
        call("spooldefaults", "managers", getpass.getuser())
        start("sge_qmaster")
        wait_until(lambda: ask(env, PROGRAMS / "qconf", "-sh"), "Grid Engine's master")
        call("qconf", "-as", "localhost")
        eager = {"schedule_interval": "0:0:1", "flush_submit_sec": 1, "flush_finish_sec": 1}
        call("qconf", "-Msconf", written("scheduler", with_values(call("qconf", "-ssconf"), **eager)))
        queue = {"qname": "q", "hostlist": "localhost", "slots": 2, "load_thresholds": "NONE", "pe_list": "NONE"}
        call("qconf", "-Aq", written("queue", with_values(call("qconf", "-sq"), **queue)))
        start("sge_execd")
        wait_until(lambda: "lx-" in call("qhost"), "Grid Engine's node")
        yield env
