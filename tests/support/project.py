"""A project folder of a test's own, in which it calls snakemake and tare as a user does."""

import csv
import json
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import yaml

from support.sharing import take_over
from tare.base.subprocesses import remove_tree

REPOSITORY = Path(__file__).resolve().parents[2]
# Test processes that run side by side each build and stage on their own. enter.sh does the same.
BUILD = REPOSITORY / "build" / os.environ.get("PYTEST_XDIST_WORKER", "")
VAR_TMP = BUILD / "test-var-tmp"
# On the mount of the resources, so that installing makes hard links where it would make copies.
PACKAGE_CACHES = REPOSITORY / "build/test-packages"
# For programs that the tests supply. Charliecloud hides /tmp, where a checkout may lie.
PROGRAMS = Path("/opt" if os.geteuid() == 0 else "/var/tmp") / f"tare-test-programs-{os.geteuid()}"
ENTER = REPOSITORY / "tests/support/enter.sh"
PYTHONPATH = f"{REPOSITORY}/workflow:{REPOSITORY}/tests/support/quick_start"
BIN = Path(sys.executable).parent
_COMMON_IMAGE = r"-(startup|command|syscalls)-[0-9a-f]{12}-"
ME = pwd.getpwuid(os.getuid()).pw_name


def need(condition, what):
    """Skip for lack of something, except in CI, which must have everything."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need_programs(*programs):
    for program in programs:
        need(shutil.which(program), program)


def need_user(user):
    need(user == ME or os.geteuid() == 0, f"root, to become {user}")
    need(any(entry.pw_name == user for entry in pwd.getpwall()), f"the user {user} (see .ci/run)")


def wait_until(condition, what, seconds=180):
    """A costly condition is asked less often, since the other tests need the CPU."""
    deadline = (asked := time.monotonic()) + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(min(0.5, max(0.05, 20 * (time.monotonic() - asked))))
        asked = time.monotonic()
    return result


def remove_staged_images(var_tmp, spare_common=True):
    """They would add up to many gigabytes. The small ones that most tests use may stay."""
    for images in var_tmp.glob("tare-*/images"):
        if not (spare_common and all(re.search(_COMMON_IMAGE, n) for n in os.listdir(images))):
            remove_tree(images)


def job_counts(output):
    """By rule, from the table that Snakemake prints before the first job."""
    table = output.partition("Job stats:\n")[2].partition("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.M)}


def measured_jobs(output):
    return len(re.findall(r"^Job \d+: Measure ", output, re.M))


def without_job_listing(output):
    keys = r"    (input|output|log|jobid|reason|wildcards|resources|priority|threads): "
    listing = rf"(local)?(rule|checkpoint) |{keys}|\[|$"
    listing += r"|Select jobs|Execute |Finished |\d+ of \d+ "
    return "\n".join(line for line in output.splitlines() if not re.match(listing, line))[-6000:]


class Project:
    """`resources/` is shared by all projects of one user, so that each image is built once."""

    def __init__(self, root, user=ME, wrapper=None):
        self.root, self.user, self.environment = Path(root), user, {}
        if wrapper is None:
            wrapper = ["bash", ENTER, user] if os.geteuid() == 0 else []
        self.wrapper = wrapper
        var_tmp = VAR_TMP if wrapper else Path("/var/tmp")
        self.stage = var_tmp / f"tare-{pwd.getpwnam(user).pw_uid}"
        (self.root / "config/studies").mkdir(parents=True)
        for name in ("Snakefile", "workflow", "profiles", "slurm", "envs", "environment.yaml"):
            (self.root / name).symlink_to(REPOSITORY / name)
        self.write("config/config.yaml", "study: test\n")
        resources, packages = BUILD / "test-resources" / user, PACKAGE_CACHES / user
        for folder in (resources, packages, self.root):
            folder.mkdir(parents=True, exist_ok=True)
            if user != ME:
                shutil.chown(folder, user, user)
        for theirs in (REPOSITORY / "build").glob(f"*/test-resources/{user}"):
            if theirs != resources:
                take_over(theirs, resources, user)
        (self.root / "resources").symlink_to(resources)
        self.environment["RATTLER_CACHE_DIR"] = str(packages)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            content if isinstance(content, str) else yaml.dump(content, sort_keys=False)
        )
        return path

    def study(self, *cases, file="test", runtimes=("control",), blocks=1, **keys):
        content = {"runtimes": list(runtimes), "blocks": blocks, "cases": list(cases), **keys}
        self.write(f"config/studies/{file}.yaml", content)

    def site(self, **keys):
        self.write("config/site.yaml", keys)

    def _call(self, argv):
        environment = {
            **os.environ,
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "PYTHONPATH": PYTHONPATH,
            **self.environment,
        }
        return {
            "args": [str(word) for word in (*self.wrapper, *argv)],
            "cwd": self.root,
            "env": environment,
            "stdin": subprocess.DEVNULL,
            "stderr": subprocess.STDOUT,
            "text": True,
        }

    def run(self, *argv, status=0, timeout=900):
        """Standard output and error together. `status` None takes any but 0."""
        done = subprocess.run(**self._call(argv), stdout=subprocess.PIPE, timeout=timeout)
        is_expected = done.returncode == status or (status is None and done.returncode)
        assert is_expected, f"exit {done.returncode}:\n{without_job_listing(done.stdout)}"
        assert "Traceback" not in done.stdout, done.stdout
        return done.stdout

    def snakemake(self, *arguments, **options):
        return self.run(BIN / "snakemake", *arguments, **options)

    def tare(self, *arguments, **options):
        return self.run(BIN / "tare", *arguments, **options)

    def start_snakemake(self, *arguments):
        """In a process group of its own, writing to `background.log`."""
        with (self.root / "background.log").open("w") as log:
            call = self._call([BIN / "snakemake", *arguments])
            # A test run that was started with `&` ignores Ctrl-C, and would pass that on.
            heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            return subprocess.Popen(**call, stdout=log, start_new_session=True, preexec_fn=heed)

    def planned_jobs(self, *arguments, rule="measure"):
        return job_counts(self.snakemake("--dry-run", *arguments)).get(rule, 0)

    def become_bare_laptop(self):
        """With no image, and no runtime or Slurm on PATH."""
        (self.root / "resources").unlink()
        (self.root / "bin").mkdir()
        for program in ("bash", "sh", "which", "find", "rm"):
            (self.root / "bin" / program).symlink_to(shutil.which(program))
        self.wrapper, self.environment["PATH"] = [], str(self.root / "bin")
        return self

    def copy_from(self, other, *folders):
        for name in folders:
            shutil.copytree(other.root / name, self.root / name, dirs_exist_ok=True)
        return self

    def record_files(self):
        return sorted(self.root.glob("results/raw/**/*.json"))

    def records(self):
        return [json.loads(file.read_text()) for file in self.record_files()]

    def evidence(self):
        files = sorted(self.root.glob("results/failed/**/*.json"))
        return [json.loads(file.read_text()) for file in files]

    def table(self, name="overhead", study="test"):
        with (self.root / f"results/{study}/tables/{name}.tsv").open() as file:
            return list(csv.DictReader(file, delimiter="\t"))
