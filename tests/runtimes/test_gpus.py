"""GPUs reach the container. No test has one: a stand-in for the driver's library shows the way."""

import json
import sys
from pathlib import Path

import pytest

from support.project import ENTER, need_programs, need_user
from tare.base.errors import TareError
from tare.base.subprocesses import run
from tare.measure import gpus, witness

SEEN = {"gpu.0": "A100 at 0000:01:00.0", "gpu_driver": "550.54; CUDA 12.4"}
# In a mount namespace of its own, the stand-in is where a driver's installation would put it.
WITH_DRIVER = """
mount --bind "$0/ld.so.cache" /etc/ld.so.cache
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/cdi && cp "$0/nvidia.json" /run/cdi
PATH=$0:$PATH CUDA_VISIBLE_DEVICES=2,3 exec "$@"
"""
TARE_WITH_DEVICE = """
import pathlib, sys
from tare.cli import main
from tare.measure import gpus
gpus._CONTROL_DEVICES["nvidia"] = pathlib.Path("/dev/null")
sys.exit(main(sys.argv[1:]))
"""


def test_a_case_takes_the_first_of_the_gpus_that_slurm_gave(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-a,GPU-b,GPU-c")
    monkeypatch.delenv("ROCR_VISIBLE_DEVICES", raising=False)
    assert gpus.selection("nvidia", 2)["CUDA_VISIBLE_DEVICES"] == "GPU-a,GPU-b"
    assert gpus.selection("amd", 2)["ROCR_VISIBLE_DEVICES"] == "0,1"
    with pytest.raises(TareError, match="asks for 4 GPU"):
        gpus.selection("nvidia", 4)


@pytest.mark.parametrize(
    ("native", "other", "cause"),
    [
        (SEEN, {"gpu_error": "no libcuda"}, r"the container sees 0 of 1 GPU\(s\): no libcuda"),
        ({}, SEEN, "the native run sees 0 of 1"),
        (SEEN, {**SEEN, "gpu.0": "A100 at 0000:02:00.0"}, "native got the GPUs A100 at 0000:01"),
        (SEEN, {**SEEN, "gpu_driver": "550.54; CUDA 12.8"}, "the GPU driver"),
    ],
)
def test_sides_with_other_gpus_fail(native, other, cause):
    with pytest.raises(TareError, match=cause):
        witness.judge([native], [other], witness.Expectation(gpus=1))


@pytest.fixture(scope="module")
def with_driver(new_project, open_folder):
    need_user("root")
    need_programs("gcc", "podman", "crun", "ch-run")
    folder = open_folder / "driver"
    folder.mkdir()
    library, source = folder / "libcuda.so.1", Path(__file__).with_name("fake_cuda.c")
    run(["gcc", "-shared", "-fPIC", f"-Wl,-soname,{library.name}", source, "-o", library])
    run(["/sbin/ldconfig", "-i", "-X", "-C", folder / "ld.so.cache", folder])
    (folder / "nvidia-container-cli").write_text(f"#!/bin/sh\necho {library}\n")
    (folder / "nvidia-container-cli").chmod(0o755)
    # At the host's path, which no loader searches, and with no cache that leads there.
    mount = {"hostPath": str(library), "containerPath": str(library)}
    device = {"name": "all", "containerEdits": {"mounts": [{**mount, "options": ["ro", "bind"]}]}}
    described = {"cdiVersion": "0.5.0", "kind": "nvidia.com/gpu", "devices": [device]}
    (folder / "nvidia.json").write_text(json.dumps(described))

    private = ["unshare", "--mount", "--propagation=private", "bash", "-ec", WITH_DRIVER, folder]
    project = new_project("tare-test", [*private, "bash", ENTER, "tare-test"])
    project.study({"benchmark": "gpu", "gpus": 1, "launches": 100, "copies": 1, "size": "1M"})
    return project


def tare_with_device(project, *arguments, **options):
    return project.run(sys.executable, "-c", TARE_WITH_DEVICE, *arguments, **options)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["apptainer-sandbox", "podman-crun", "charliecloud"])
def test_the_real_runtime_brings_the_drivers_library_and_its_variable(with_driver, runtime):
    output = tare_with_device(with_driver, "try", "gpu", "--runtime", runtime)
    assert output.count("CUDA_VISIBLE_DEVICES=2 ") == output.count("| to_host: ") == 2


@pytest.mark.slow
def test_a_program_that_stays_on_the_cpu_fails_a_case_with_gpus(with_driver):
    asking = ["try", "--once", "--runtime", "charliecloud", "--set", "gpus=1", "--", "true"]
    output = tare_with_device(with_driver, *asking, status=1)
    for side in ("native", "runtime"):
        assert f"on the {side} side its program never loaded a GPU's driver" in output


def test_a_node_without_a_gpu_fails_a_case_with_gpus(monkeypatch, tmp_path):
    monkeypatch.setattr(gpus, "_CONTROL_DEVICES", {"nvidia": tmp_path / "absent"})
    with pytest.raises(TareError, match="has no NVIDIA or AMD GPU"):
        gpus.vendor()
