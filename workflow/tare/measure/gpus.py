"""Which GPUs a case gets, and the variables that say so to its program and to the runtimes."""

import os
from pathlib import Path

from tare import machine
from tare.base.errors import TareError
from tare.runtimes.contract import Vendor

_CONTROL_DEVICES: dict[Vendor, Path] = {"nvidia": Path("/dev/nvidiactl"), "amd": Path("/dev/kfd")}
CUDA_CHOICE = "CUDA_VISIBLE_DEVICES"
_SELECTORS: dict[Vendor, str] = {"nvidia": CUDA_CHOICE, "amd": "ROCR_VISIBLE_DEVICES"}
# What Slurm and users set to choose GPUs.
_CHOICES = (
    *_SELECTORS.values(),
    "CUDA_DEVICE_ORDER",
    "HIP_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "ZE_AFFINITY_MASK",
)


def inherited() -> dict[str, str]:
    """For a case without `gpus`, whose runtime may still get some through the user's flags."""
    return {name: os.environ[name] for name in _CHOICES if name in os.environ}


def vendor() -> Vendor:
    for name, device in _CONTROL_DEVICES.items():
        if device.exists():
            return name
    raise TareError(
        f"the case asks for `gpus`, but {machine.node_name()} has no NVIDIA or AMD GPU.",
        "set `partition` or `constraint` in the site file to nodes that have one.",
    )


def selection(maker: Vendor, count: int) -> dict[str, str]:
    """The first `count` GPUs of ours: a job that has its node to itself gets all that are there."""
    variable = _SELECTORS[maker]
    given = os.environ.get(variable)
    ours = [*filter(None, given.split(","))] if given is not None else [*map(str, range(count))]
    if len(ours) < count:
        raise TareError(
            f"the case asks for {count} GPU(s), but {variable} is '{given}'.",
            "lower `gpus`, or ask Slurm for more.",
        )
    order = {k: v for k, v in inherited().items() if k == "CUDA_DEVICE_ORDER"}
    return {variable: ",".join(ours[:count]), **order}


def hook_variables(maker: Vendor, count: int) -> dict[str, str]:
    """Enroot, Pyxis and Sarus have no option for GPUs: their hooks read the caller's variables."""
    everything = {"NVIDIA_VISIBLE_DEVICES": "all", "NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}
    return {**selection(maker, count), **(everything if maker == "nvidia" else {})}
