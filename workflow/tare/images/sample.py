"""Images of a chosen size and file count, stored as a registry keeps them."""

import gzip
import hashlib
import io
import json
import platform
import random
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from tare.images.recipe import FIXED_TIME
from tare.units import KIB

REPOSITORY, TAG = "tare/sample", "latest"
_FILES_A_FOLDER = 100
_RUN = 2 * KIB
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


@dataclass(frozen=True)
class SampleImage:
    """One layer of equal files. `size` is their sum in bytes, which gzip halves."""

    size: int
    files: int


class _Filling(io.RawIOBase):
    """Runs of random bytes and of zeros in turn. No two files are alike, or SquashFS would
    store one of them."""

    def __init__(self) -> None:
        self._random = random.Random(0)

    def read(self, size: int = -1) -> bytes:
        lengths = (min(2 * _RUN, size - start) for start in range(0, size, 2 * _RUN))
        return b"".join(self._random.randbytes((n + 1) // 2).ljust(n, b"\0") for n in lengths)


def _entry(name: str, size: int | None = None) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.mtime = FIXED_TIME
    if size is None:
        entry.type, entry.mode = tarfile.DIRTYPE, 0o755
    else:
        entry.size = size
    return entry


def _write_tar(sample: SampleImage, target: IO[bytes] | gzip.GzipFile) -> None:
    filling, (each, longer) = _Filling(), divmod(sample.size, sample.files)
    with tarfile.open(fileobj=target, mode="w|", format=tarfile.GNU_FORMAT) as archive:
        # Charliecloud takes a lone folder at the top for a wrapper, and strips it.
        for name in ("bin", "dev", "etc", "opt", "tmp"):
            archive.addfile(_entry(name))
        for number in range(sample.files):
            folder = f"opt/{number // _FILES_A_FOLDER}"
            if not number % _FILES_A_FOLDER:
                archive.addfile(_entry(folder))
            archive.addfile(_entry(f"{folder}/{number}", each + (number < longer)), filling)


def _link(root: Path, name: str, digest: str) -> None:
    file = root / "repositories" / REPOSITORY / name / "link"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"sha256:{digest}")


def _store(root: Path, draft: Path, kind: str) -> dict[str, Any]:
    """Move a blob to its place, and describe it."""
    with draft.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    blob = root / "blobs/sha256" / digest[:2] / digest / "data"
    blob.parent.mkdir(parents=True)
    draft.rename(blob)
    if kind.startswith("manifest"):
        _link(root, f"_manifests/revisions/sha256/{digest}", digest)
        _link(root, f"_manifests/tags/{TAG}/current", digest)
    else:
        _link(root, f"_layers/sha256/{digest}", digest)
    media_type = f"application/vnd.oci.image.{kind}"
    return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": blob.stat().st_size}


def write_sample(sample: SampleImage, storage: Path) -> str:
    """Fill the storage of a registry, which can then be read-only. Returns the layer's digest."""
    root = storage / "docker/registry/v2"
    root.mkdir(parents=True)
    draft = root / "draft"
    with gzip.GzipFile(draft, "wb", compresslevel=1, mtime=0) as packed:
        _write_tar(sample, packed)
    with gzip.GzipFile(draft) as content:
        unpacked = hashlib.file_digest(content, "sha256").hexdigest()
    layer = _store(root, draft, "layer.v1.tar+gzip")
    config = {
        "architecture": _ARCHITECTURES.get(platform.machine(), platform.machine()),
        "os": "linux",
        "config": {},
        "history": [{"created_by": "tare"}],
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{unpacked}"]},
    }
    draft.write_text(json.dumps(config))
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": _store(root, draft, "config.v1+json"),
        "layers": [layer],
    }
    draft.write_text(json.dumps(manifest))
    _store(root, draft, "manifest.v1+json")
    return str(layer["digest"])
