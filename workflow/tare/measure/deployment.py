"""Times one side getting a sample image ready, from a registry that runs on this node."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tare.base.errors import TareError
from tare.base.subprocesses import last_lines, remove_tree, run
from tare.images.sample import REPOSITORY, TAG, SampleImage, write_sample
from tare.measure.command_line import CommandLines, Side
from tare.measure.node import check_free_space
from tare.measure.timing import timed_run
from tare.units import KIB

_LOOPBACK = "127.0.0.1"
_CERTIFICATE = "registry.crt"
# Where Go's programs, Python's requests and curl look for certificates to trust.
_TRUSTING = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_START_SECONDS = 60
_DISK_INTERVAL_SECONDS = 0.05


def _stored(sample: SampleImage, images: Path) -> tuple[Path, str]:
    """The registry's storage and the layer's digest. They are kept like a staged image."""
    storage = images / f"sample-{sample.size}-{sample.files}"
    mark = storage.with_name(f"{storage.name}.complete")
    if not (mark.exists() and storage.exists()):
        mark.unlink(missing_ok=True)
        remove_tree(storage)
        check_free_space(images, sample.size // 2 + KIB * sample.files, "the sample image")
        digest = write_sample(sample, storage)
        # Else the first run would pay for writing it out.
        run(["sync", "--file-system", storage])
        mark.write_text(digest)
    return storage, mark.read_text()


@contextmanager
def _registry(tools: Path, storage: Path, folder: Path) -> Iterator[str]:
    """Yields its address. Read-only, since other users of the node can reach it."""
    key, certificate, log = folder / "registry.key", folder / _CERTIFICATE, folder / "registry.log"
    # Charliecloud speaks only https.
    request = ["req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=tare", "-days", "1"]
    request += ["-addext", f"subjectAltName=IP:{_LOOPBACK}"]
    run([tools / "openssl", *request, "-config", os.devnull, "-keyout", key, "-out", certificate])
    settings = {
        "version": "0.1",
        "storage": {
            "filesystem": {"rootdirectory": str(storage)},
            "maintenance": {"readonly": {"enabled": True}},
        },
        "http": {
            "addr": f"{_LOOPBACK}:0",
            "tls": {"certificate": str(certificate), "key": str(key)},
        },
    }
    (config := folder / "registry.yml").write_text(json.dumps(settings))
    with log.open("wb") as output:
        # With no variables, which could override the settings.
        words = [str(tools / "docker-registry"), "serve", str(config)]
        server = subprocess.Popen(words, env={}, stdout=output, stderr=output, process_group=0)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not (address := re.search(r"listening on ([\d.]+:\d+)\D", log.read_text())):
            if server.poll() is not None or time.monotonic() > deadline:
                raise TareError(
                    f"the registry did not start: {last_lines(log.read_text())}",
                    f"check that a job may listen on {_LOOPBACK}.",
                )
            time.sleep(0.01)
        yield address[1]
    finally:
        server.kill()
        server.wait()


def _native_steps(tools: Path, address: str, layer: str, folder: Path) -> list[list[str]]:
    blob, file = f"https://{address}/v2/{REPOSITORY}/blobs/{layer}", str(folder / "layer.tar.gz")
    unpack = [f"--use-compress-program={tools / 'gzip'}", "--force-local", "-xf", file]
    return [
        [str(tools / "curl"), "-q", "-sSf", "--output", file, blob],
        [str(tools / "tar"), *unpack, "-C", str(folder)],
    ]


class _DiskWatch:
    """The most that the filesystems grew. That counts whatever else writes to them."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = {folder.stat().st_dev: folder for folder in folders}.values()
        self._before, self.peak = self._used(), 0

    def _used(self) -> int:
        return sum(shutil.disk_usage(folder).used for folder in self._folders)

    def look(self) -> None:
        self.peak = max(self.peak, self._used() - self._before)


def _run_steps(
    lines: CommandLines, side: Side, steps: Sequence[Sequence[str]], timeout: float
) -> dict[str, Any]:
    temporary, taken = lines.node.temporary, []
    memory, disk = temporary / "peak-memory", _DiskWatch([lines.folder, temporary])
    wrapper = [str(lines.image.prefix / "bin/time"), "--format=%M", f"--output={memory}"]
    variables = lines.environment(side) | dict.fromkeys(("no_proxy", "NO_PROXY"), _LOOPBACK)
    variables |= dict.fromkeys(_TRUSTING, str(temporary / _CERTIFICATE))
    whole: dict[str, Any] = {}
    for words in steps:
        step = timed_run(
            [*wrapper, *words], variables, lines.folder, timeout, disk.look, _DISK_INTERVAL_SECONDS
        )
        disk.look()
        if whole:
            whole.setdefault("further_commands", []).append(step["command"])
            whole["exit_code"] = step["exit_code"]
            for part in ("wall_ns", "printed_bytes", "stdout", "stderr"):
                whole[part] += step[part]
        whole = whole or dict(step)
        if step["exit_code"] != 0:
            return whole
        peak = KIB * int(memory.read_text())
        taken.append({"wall_ns": step["wall_ns"], "memory_bytes": peak})
    used = int(run(["du", "--summarize", "--block-size=1", lines.folder]).split()[0])
    peak = max(used, disk.peak)
    return {**whole, "deployment": {"steps": taken, "disk_bytes": used, "peak_disk_bytes": peak}}


def deploy(lines: CommandLines, side: Side, sample: SampleImage, timeout: float) -> dict[str, Any]:
    """The run as a record holds it. Its `wall_ns` is the sum of its steps."""
    runtime, tools = lines.runtimes[side], lines.image.prefix / "bin"
    storage, layer = _stored(sample, runtime.images_folder)
    with _registry(tools, storage, lines.node.temporary) as address:
        if runtime.is_container:
            steps = runtime.pull_steps(f"{address}/{REPOSITORY}:{TAG}", lines.folder)
        else:
            steps = _native_steps(tools, address, layer, lines.folder)
        return _run_steps(lines, side, steps, timeout)
