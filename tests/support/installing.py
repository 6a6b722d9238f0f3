"""Installing Tare as a user does, into a new venv that borrows the dependencies of ours."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from support.project import REPOSITORY

SMOKE = ("--config", "scale=smoke", "blocks=1")
_PIP_OPTIONS = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")


def _run(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_wheel(folder):
    _run(sys.executable, "-m", "pip", "wheel", *_PIP_OPTIONS, "--wheel-dir", folder, REPOSITORY)
    return next(folder.glob("tare-*.whl"))


def git_url(folder):
    """Of a repository with the checkout's files as they are now, committed or not."""
    git = ("git", f"--git-dir={folder}", f"--work-tree={REPOSITORY}")
    _run("git", "init", "--quiet", "--bare", folder)
    _run(*git, "add", "--all", "--", ".", ":!.ven[v]", cwd=REPOSITORY)
    _run(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All")
    return f"git+{folder.as_uri()}"


def install(project, source, venv):
    """Afterwards the project's commands find no Tare but the installed one. Returns `bin`."""
    _run(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/python*/site-packages")
    # A folder that a .pth file names has its own .pth files ignored, so the checkout stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib") + "\n")
    project.environment["PYTHONPATH"] = ""
    python = venv / "bin/python"
    _run(python, "-I", "-m", "pip", "install", *_PIP_OPTIONS, "--ignore-installed", source)
    found = _run(python, "-I", "-c", "import tare; print(tare.__file__)")
    assert Path(found.strip()).is_relative_to(venv.resolve())
    return venv / "bin"


def initialise(project, programs):
    """Replaces the project's links into the checkout, but for the shared resources."""
    for path in project.root.iterdir():
        if path.is_symlink() and path.name != "resources":
            path.unlink()
    shutil.rmtree(project.root / "config")
    project.run(programs / "tare", "init", ".")


def assert_demo_is_drawn(project):
    rows = project.table(study="demo")
    measured = {(row["benchmark"], row["runtime"]) for row in rows if row["n"] == "1"}
    assert {("startup", "apptainer"), ("gromacs", "apptainer-sandbox")} <= measured
    for name in ("figures/forest.pdf", "figures/startup.png", "report.html"):
        assert (project.root / "results/demo" / name).stat().st_size
