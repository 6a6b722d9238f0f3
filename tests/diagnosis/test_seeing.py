"""What is seen of running processes, and what may be kept of it."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from diagnosis.faulty import blas, compile_work
from support.project import need_programs
from tare.measure.mpi_world import tcp_fall_backs, transports
from tare.measure.observing import sampling
from tare.measure.observing.libraries import libraries_by_role
from tare.measure.observing.observer import TICK_SECONDS, Observer
from tare.measure.observing.sight import sight_of
from tare.measure.variables import recorded_variables, secrets_in, without_secrets

WITHIN, BETWEEN = "tare-link within other\n", "tare-link between other\n"


def observed(folder, script):
    """bash stands in for `tare-watch`, whose name and token the observer looks for."""
    shutil.copy(shutil.which("bash"), folder / "tare-watch")
    observer = Observer("a-token")
    with subprocess.Popen([folder / "tare-watch", "-c", f"{script}; :", "a-token"]) as process:
        while process.poll() is None:
            observer.tick()
            time.sleep(TICK_SECONDS)
    observer.finish(0)
    return sight_of(observer, None, True).observed


@pytest.mark.parametrize(
    ("flags", "is_unoptimised"), [(["-O0"], True), (["-O2", "-fno-omit-frame-pointer"], False)]
)
def test_a_childs_hot_code_tells_how_it_was_built(tmp_path, flags, is_unoptimised):
    need_programs("gcc")
    compile_work(work := tmp_path / "work", "", *flags)
    seen = observed(tmp_path, f"sleep 0.1; OMP_NUM_THREADS=1 {work} relax 2000")

    assert seen.hot[str(work)].is_unoptimised == is_unoptimised
    assert seen.time["waiting"] > 0.05
    assert (seen.threads, seen.variables["OMP_NUM_THREADS"]) == (1, "1")
    assert seen.libraries["OpenMP"].name == "GNU OpenMP"
    assert os.confstr("CS_GNU_LIBC_VERSION") == str(seen.libraries["libc"])


def test_one_look_at_a_process_is_not_taken_for_its_libraries(tmp_path):
    shutil.copy(shutil.which("bash"), tmp_path / "tare-watch")
    observer = Observer("a-token")
    words = [tmp_path / "tare-watch", "-c", "sh -c 'echo; read line'; :", "a-token"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(5 * TICK_SECONDS)
        observer.tick()
        assert sight_of(observer, None, True) is None
        observer.tick()
        assert "libc" in sight_of(observer, None, True).observed.libraries


def test_where_sampling_is_forbidden_the_rest_is_still_seen(tmp_path, monkeypatch):
    def refuse(thread):
        raise sampling.SamplingForbidden("sampling is forbidden here")

    monkeypatch.setattr(sampling, "_open_event", refuse)
    seen = observed(tmp_path, f"{sys.executable} -c 'sum(range(10**7))'")
    assert (seen.obstacle, seen.hot) == ("sampling is forbidden here", {})
    assert seen.time["not sampled"] > 0.02
    assert "libc" in seen.libraries


def test_a_library_is_known_by_its_functions_whatever_its_name(tmp_path):
    shutil.copy(blas("blas"), tmp_path / "libvendor.so")
    (tmp_path / "libopenblas.so").write_text("no library")
    files = {str(file): file for file in tmp_path.iterdir()}
    assert {r: str(each) for r, each in libraries_by_role(files, {}).items()} == {
        "BLAS": "libvendor.so"
    }

    passing_on = blas("openblas-pthread")
    real = Path(passing_on.parent, "libopenblas.so.0").resolve()
    assert libraries_by_role({"a": passing_on, "b": real}, {})["BLAS"].name == "OpenBLAS"


def test_only_variables_that_tune_keep_their_values():
    environment = {
        **{
            "OMP_NUM_THREADS": "4",
            "UCX_TLS": "tcp",
            "MY_OPTION": "private",
            "FI_CXI_AUTH_KEY": "1",
        },
        **{"HOME": "/home/me", "SLURM_JOB_ID": "7"},
    }
    kept = {
        "OMP_NUM_THREADS": "4",
        "UCX_TLS": "tcp",
        "MY_OPTION": "(set)",
        "FI_CXI_AUTH_KEY": "(set)",
    }
    assert recorded_variables(environment) == kept


def test_secrets_are_hidden_and_numbers_and_paths_are_not():
    secrets = secrets_in(
        [
            {"AWS_SECRET_ACCESS_KEY": "abcdefgh", "proxy": "http://me:opensesame@gate:3128"},
            {"MAX_TOKENS": "1000000", "SSH_AUTH_SOCK": "/tmp/agent", "KEYBOARD": "german"},
        ]
    )
    run = {
        "command": ["K=abcdefgh"],
        "files": {"a": "opensesame 1000000 /tmp/agent german"},
        "n": 1,
    }
    hidden = {
        "command": ["K=[hidden]"],
        "files": {"a": "[hidden] 1000000 /tmp/agent german"},
        "n": 1,
    }
    assert without_secrets(run, secrets) == hidden


@pytest.mark.parametrize(
    ("output", "told"),
    [
        (f"bml: Using sm btl for send\n{WITHIN}", ["shared memory within a node"]),
        ("bml: Using tcp btl for send\ntare-link within tcp\n", ["TCP within a node"]),
        (
            f"Open MPI\nUCX  INFO cfg#1 tag(rc_mlx5/mlx5_0:1 sysv/memory)\n{WITHIN}{BETWEEN}",
            ["shared memory (UCX) within a node", "UCX rc_mlx5 between nodes"],
        ),
        (f"libfabric provider: cxi - cxi\n{BETWEEN}", ["libfabric cxi between nodes"]),
        (
            "libfabric provider: tcp;ofi_rxm - 10.0.0.0/24\ntare-link between tcp\n",
            ["TCP (libfabric tcp;ofi_rxm) between nodes"],
        ),
    ],
)
def test_a_transport_is_told_in_words(output, told):
    assert transports(output) == told


def test_tcp_is_a_fall_back_within_a_node_or_beside_a_fabric():
    within, between = "TCP within a node", "TCP (UCX tcp) between nodes"
    assert tcp_fall_backs([within, between], has_fabric=False) == [within]
    assert tcp_fall_backs([between, "UCX rc_mlx5 between nodes"], has_fabric=True) == [between]
