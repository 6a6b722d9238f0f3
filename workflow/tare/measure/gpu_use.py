"""With `gpus`, a run that is no data must show that the program turns to the GPU."""

import re
from dataclasses import replace
from typing import Any

from tare.base.errors import TareError
from tare.benchmarks.contract import Command
from tare.measure.command_line import Side
from tare.measure.sides import Sides

# The loader adds the id of each process to this name.
_LOADER_LOG = "tare-loaded"
# Whatever computes on a GPU goes through one of these: CUDA, OpenCL, Vulkan or ROCm.
_DRIVER_LOADED = (
    r"calling init: \S*/lib(cuda\.so|nvidia-(opencl|glcore|eglcore)|hsa-runtime|drm_amdgpu)"
)


def run_showing_gpu_use(sides: Sides, side: Side, command: Command, role: str) -> dict[str, Any]:
    if not sides.lines.gpu:
        return sides.run(side, command, role)
    folder = sides.lines.runtimes[side].working_folder(sides.node.scratch)
    watched = replace(
        command,
        environment={
            **command.environment,
            "LD_DEBUG": "files",
            "LD_DEBUG_OUTPUT": f"{folder}/{_LOADER_LOG}",
        },
        outputs=[*command.outputs, f"{_LOADER_LOG}.*"],
    )
    run = sides.run(side, watched, role)
    files = run["files"]
    logs = [files.pop(name) for name in list(files) if name.startswith(f"{_LOADER_LOG}.")]
    if not any(re.search(_DRIVER_LOADED, log) for log in logs):
        raise TareError(
            f"the case has `gpus`, but on the {side} side its program never loaded a GPU's driver.",
            "use a build for GPUs, and tell it to use one. To time the CPUs of a node with GPUs, "
            "leave `gpus` out and set `gres` in the site file.",
        )
    return run
