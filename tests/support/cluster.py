"""The two-node Slurm cluster of cluster.sh."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import psutil

from support import direct
from support.project import ENTER, REPOSITORY, Project, wait_until

SCRIPT = REPOSITORY / "tests/support/cluster.sh"
NODES = ("n1", "n2")
# Polling every second only makes the tests quicker.
PROFILE = ("--profile", "slurm", "--seconds-between-status-checks=1")


class ClusterProject(Project):
    def build(self):
        direct.build_off_cluster(self)

    def measure(self, *arguments, **options):
        self.build()
        return self.snakemake(*PROFILE, *arguments, **options)


class Cluster:
    def __init__(self, state):
        self.state = Path(state)

    def control(self, verb, *arguments):
        argv = ["bash", SCRIPT, verb, self.state, *arguments]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=180)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def run(self, *argv, node="ctl"):
        return self.control("exec", node, *argv).strip()

    def login(self, user="root"):
        become = [] if user == "root" else ["bash", ENTER, user]
        return ["bash", SCRIPT, "exec", self.state, "ctl", *become]

    def give_each_node_a_cpu(self, own=True):
        """Ranks that spin on one core would take a time slice for every message."""
        cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
        for node, cpu in zip(NODES, cpus, strict=False):
            self.control("pin", node, cpu if own else ",".join(cpus))

    def jobs(self, states="PENDING,RUNNING,COMPLETING"):
        return self.run("squeue", "--all", "-h", f"--states={states}", "--format=%i").split()

    def job_names(self, project):
        """Of all jobs that were submitted from it, as long as Slurm remembers them."""
        listing = self.run("squeue", "--noheader", "--states=all", "--format=%j %Z").splitlines()
        return [line.split()[0] for line in listing if line.endswith(f" {project.root}")]

    def await_nodes(self):
        states = ("sinfo", "--noheader", "--partition=main", "--format=%T")
        wait_until(lambda: self.run(*states) == "idle", "idle nodes", 90)

    @contextlib.contextmanager
    def reconfigured(self, change):
        configuration = self.state / "etc/slurm/slurm.conf"
        usual = configuration.read_text()

        def restart(text):
            configuration.write_text(text)
            self.control("restart-controller")
            self.await_nodes()

        restart(change(usual))
        try:
            yield
        finally:
            restart(usual)

    def await_idle(self):
        wait_until(lambda: not self.jobs(), "an empty queue", 90)

    def stage(self, node, uid=0):
        return self.state / "local" / node / f"tare-{uid}"

    def processes(self, pattern):
        """On any node."""
        inits = (self.state / f"{node}.pid" for node in NODES)
        found = []
        for init in (int(file.read_text()) for file in inits if file.exists()):
            for process in psutil.Process(init).children(recursive=True):
                try:
                    if re.search(pattern, " ".join(process.cmdline())):
                        found.append(process)
                except psutil.Error:
                    continue
        return found
