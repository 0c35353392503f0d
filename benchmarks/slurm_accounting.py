"""Two real Slurm clusters under one accounting database: jobs sent to the other one, and a limit on submitted jobs.

It needs Debian's slurmdbd and mariadb-server, and root.
"""

import os
import subprocess
import sys
from contextlib import ExitStack, closing

from benchmarks.measure import benchmark, row
from tests.support.commands import ROOT, run
from tests.support.slurm import FILTERS, LAUNCHER, Cluster, free_port, running_cluster, wait_until

LAUNCH = [sys.executable, ROOT / "utils/launch.py", *LAUNCHER.split()]
DATABASE = """\
AuthType=auth/munge
AuthInfo=socket={munge}
DbdHost=localhost
DbdPort={port}
SlurmUser=root
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort={sql_port}
StorageUser=root
"""
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={munge}
AccountingStorageEnforce=limits
"""


def start_database(folder, stack):
    """The munge socket, and the settings that join a cluster to the database."""
    munge, port, sql_port = folder / "munge.socket", free_port(), free_port()
    settings = ACCOUNTING.format(port=port, munge=munge)
    hub = stack.enter_context(closing(Cluster(folder, "hub", settings)))
    hub.start_munge()
    sql = ["--no-defaults", "--user=root", f"--datadir={folder}/sql"]
    run(["mariadb-install-db", *sql, "--auth-root-authentication-method=normal"])
    hub.start(
        "sql", "mariadbd", *sql, "--bind-address=127.0.0.1", f"--port={sql_port}", f"--socket={folder}/sql.socket"
    )
    wait_until((folder / "sql.socket").exists, "MariaDB")
    (folder / "slurmdbd.conf").write_text(DATABASE.format(munge=munge, port=port, sql_port=sql_port, folder=folder))
    (folder / "slurmdbd.conf").chmod(0o600)
    hub.start("database", "slurmdbd", "-D")
    wait_until(lambda: hub.ask("sacctmgr", "--noheader", "show", "qos"), "slurmdbd")
    for name in ("near", "far"):
        run(["sacctmgr", "--immediate", "add", "cluster", name], env=hub.env)
    return munge, settings


def copies(folder):
    return [len(path.read_text()) for path in sorted(folder.glob("copies.*"))]


def sent_to_the_other_cluster(near, far, folder, flags, env):
    """Tasks that outlast several polls run once each, and Ctrl-C cancels them."""
    folder.mkdir()
    (folder / "task.sh").write_text("echo >>copies.$1; sleep $2")
    command, env = [*LAUNCH, *flags, "JOB=1:2", "x.JOB.log", "bash", "task.sh", "JOB"], near.env | FILTERS | env
    run([*command, 8], env=env, cwd=folder)
    ran_once = copies(folder) == [1, 1]
    with subprocess.Popen([*command, "600"], env=os.environ | env, cwd=folder, stderr=subprocess.DEVNULL) as launcher:
        wait_until(lambda: copies(folder) == [2, 2] and len(far.queue()) == 2, "tasks on the other cluster")
        launcher.terminate()
    return ran_once, wait_until(lambda: not far.queue(), "an empty queue")


def under_a_limit(near, folder):
    """Twelve tasks pass a limit of three, and a limit that other jobs fill is explained."""
    folder.mkdir()
    run(["sacctmgr", "--immediate", "modify", "user", "root", "set", "MaxSubmitJobs=3"], env=near.env)
    wait_until(lambda: "MaxSubmitJobs=3(0)" in near.ask("scontrol", "show", "assoc_mgr"), "the limit")
    command = [*LAUNCH, "JOB=1:12", "x.JOB.log", "echo", ">>copies.JOB"]
    adapted = "smaller arrays" in run(command, env=near.env, cwd=folder).stderr and copies(folder) == [1] * 12
    wait_until(lambda: not near.queue(), "an empty queue")
    run(["sbatch", "--hold", "--array=1-3", "--wrap=true"], env=near.env, cwd=folder)
    refusal = run(command, env=near.env, cwd=folder, status=1).stderr
    print(refusal)
    return adapted, "Your other jobs fill the limit" in refusal


with benchmark(corpora=False) as (_, scratch), ExitStack() as stack:
    munge, settings = start_database(scratch, stack)
    near, far = (stack.enter_context(running_cluster(name, settings, munge)) for name in ("near", "far"))
    outcomes = {
        "-M: ran once; cancelled": sent_to_the_other_cluster(near, far, scratch / "flag", ["-M", "far"], {}),
        "SBATCH_CLUSTERS: ran once; cancelled": sent_to_the_other_cluster(
            near, far, scratch / "variable", [], {"SBATCH_CLUSTERS": "far"}
        ),
        "MaxSubmitJobs: adapted; explained": under_a_limit(near, scratch / "limit"),
    }
    for title, outcome in outcomes.items():
        row(title, *outcome)
    assert all(map(all, outcomes.values()))
