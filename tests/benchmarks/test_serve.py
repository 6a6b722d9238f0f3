"""tare-serve stops its server however the run ends."""

import subprocess
import sys

import psutil
import pytest

from support.compiler import CHECKED
from support.project import need_programs, wait_until
from tare.benchmarks.servers.serving import SERVERS

SERVER = f"echo $$ >pid; exec {sys.executable} -m http.server --bind 127.0.0.1 $PORT"


@pytest.fixture
def serve(tmp_path):
    need_programs("gcc")
    subprocess.run(
        ["gcc", *CHECKED, SERVERS.programs[0].source, "-o", tmp_path / "serve"], check=True
    )

    def start(server, client):
        (tmp_path / "server.sh").write_text(server)
        (tmp_path / "client.sh").write_text(client)
        argv = ["./serve", "tcp", "server.sh", "client.sh"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, cwd=tmp_path, text=True, **pipes)

    return start


def has_stopped(folder):
    try:
        return psutil.Process(int((folder / "pid").read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("server", "client", "message"),
    [
        (SERVER, ": </dev/tcp/127.0.0.1/$PORT", ""),
        (SERVER, "exit 3", "the client failed"),
        (SERVER, "kill $(<pid); exec sleep 60", "the server ended before the client"),
        ("echo $$ >pid; exit 1", "true", "the server ended before it listened"),
    ],
    ids=["success", "client fails", "server dies", "server never starts"],
)
def test_the_server_ends_with_the_run(serve, tmp_path, server, client, message):
    with serve(server, client) as process:
        _, errors = process.communicate(timeout=30)
    assert process.returncode == bool(message)
    assert message in errors
    assert has_stopped(tmp_path)


def test_the_server_ends_when_the_run_is_killed(serve, tmp_path):
    with serve(SERVER, "echo started; exec sleep 60") as process:
        assert process.stdout.readline() == "started\n"
        process.kill()
    assert wait_until(lambda: has_stopped(tmp_path), "the server's end", seconds=30)
