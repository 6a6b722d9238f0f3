"""Reading a Debian 12 mirror and its packages, with no apt or dpkg on the machine."""

import hashlib
import http.client
import io
import lzma
import os
import re
import shutil
import tarfile
import tempfile
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tare import layout
from tare.base.errors import TareError
from tare.base.subprocesses import run
from tare.images.downloads import Absent, retried

MIRROR_VARIABLE = "TARE_DEBIAN_MIRROR"
APT_FOLDER = Path("/etc/apt")
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_FETCHED = layout.DOWNLOADS / "debian"
_SUITE = "bookworm"
_COMPONENTS = ("main", "non-free")
_ARCHITECTURES = {"linux-64": "amd64", "linux-aarch64": "arm64", "linux-ppc64le": "ppc64el"}
_NAME_A_MIRROR = (
    f"check the network and https_proxy, or set {MIRROR_VARIABLE} to the https address or the "
    f"folder of a Debian mirror, which holds dists/{_SUITE} and pool. With no network, run "
    f"`snakemake fetch` elsewhere and copy {layout.DOWNLOADS} here."
)


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    sha256: str
    path: str
    depends: tuple[str, ...] = ()


def debian_architecture(platform: str) -> str:
    return _ARCHITECTURES.get(platform, platform.removeprefix("linux-"))


def _apt_addresses() -> Iterator[str]:
    parts = APT_FOLDER / "sources.list.d"
    for file in (APT_FOLDER / "sources.list", *sorted(parts.glob("*.list"))):
        if os.access(file, os.R_OK):
            text = file.read_text(errors="replace")
            yield from re.findall(r"^\s*deb\s+(?:\[.*?\]\s*)?(\S+)", text, re.M)
    for file in sorted(parts.glob("*.sources")):
        text = file.read_text(errors="replace") if os.access(file, os.R_OK) else ""
        for stanza in re.split(r"\n\s*\n", text):
            if not re.search(r"^Enabled:\s*no", stanza, re.M | re.I):
                yield from " ".join(re.findall(r"^URIs:(.*)", stanza, re.M | re.I)).split()


def _apt_mirrors() -> list[str]:
    # Vendors' repositories end in /debian too, but a little further down their hosts.
    mirrors = re.findall(r"^((?:https?|file):\S*/debian)/?$", "\n".join(_apt_addresses()), re.M)
    return sorted(mirrors, key=lambda address: address.count("/"))[:1]


def public_mirror() -> str:
    """Debian's own, by https: where a package that is known by its name alone is looked for."""
    from packageurl.contrib import purl2url  # the driver has no use for it

    address: str = purl2url.build_deb_download_url("pkg:deb/debian/base-files@12?arch=all")
    return address.partition("/pool/")[0]


def _download(address: str) -> bytes:
    shown = re.sub(r"//[^/]*@", "//", address)
    try:
        with urllib.request.urlopen(address, timeout=60) as response:
            return bytes(response.read())
    except (OSError, ValueError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        is_absent = getattr(error, "code", 0) in (404, 410) or isinstance(reason, FileNotFoundError)
        kind = Absent if is_absent else TareError
        raise kind(f"{shown} cannot be fetched: {reason}.", _NAME_A_MIRROR) from None


class Archive:
    """One mirror's packages for one platform. Downloads are kept, under their hashes."""

    def __init__(self, platform: str) -> None:
        self.architecture = debian_architecture(platform)
        self._cache = Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tare/debian"
        )
        self._indexes: dict[str, str] = {}

    @cached_property
    def _trusted_mirror(self) -> str:
        """Whoever names a mirror vouches for it, and a certificate does for Debian's own."""
        named = os.environ.get(MIRROR_VARIABLE, "").rstrip("/")
        return Path(named).as_uri() if named.startswith("/") else named or public_mirror()

    def _from_a_mirror(self, get: Callable[[str], bytes]) -> bytes:
        """The host's apt may know a nearer mirror, or the only one that can be reached."""
        mirrors = [] if os.environ.get(MIRROR_VARIABLE) else _apt_mirrors()
        errors: list[TareError] = []

        def ask_each() -> bytes:
            for mirror in (*mirrors, self._trusted_mirror):
                try:
                    return get(mirror)
                except TareError as error:
                    errors.append(error)
            raise errors[-1]

        try:
            return retried(ask_each)
        except TareError as last:
            absent = (error for error in reversed(errors) if isinstance(error, Absent))
            raise next(absent, last) from None

    def _fetch(self, path: str, sha256: str) -> bytes:
        for kept in (_FETCHED / sha256, self._cache / sha256):
            if kept.exists() and hashlib.sha256(content := kept.read_bytes()).hexdigest() == sha256:
                return content

        def checked(mirror: str) -> bytes:
            content = _download(f"{mirror}/{path}")
            if hashlib.sha256(content).hexdigest() != sha256:
                raise TareError(
                    f"the mirror's {path} does not have the expected SHA-256 hash.",
                    f"try again later, or name another mirror in {MIRROR_VARIABLE}.",
                )
            return content

        content = self._from_a_mirror(checked)
        self._cache.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self._cache, delete=False) as draft:
            draft.write(content)
        os.replace(draft.name, self._cache / sha256)
        return content

    def keep_for_offline(self, package: Package) -> None:
        content = self._fetch(package.path, package.sha256)
        _FETCHED.mkdir(parents=True, exist_ok=True)
        (_FETCHED / package.sha256).write_bytes(content)

    def _verified_release(self, mirror: str) -> bytes:
        signed = _download(f"{mirror}/dists/{_SUITE}/InRelease")
        if mirror == self._trusted_mirror:
            return signed
        # apt's mirror is plain HTTP, and only its signature vouches for it.
        with tempfile.NamedTemporaryFile() as file:
            file.write(signed)
            file.flush()
            gpgv = shutil.which("gpgv") or "gpgv"
            check = [gpgv, f"--keyring={KEYRING}", "--output=-", file.name]
            return run(check).encode()

    @cached_property
    def _release(self) -> str:
        return self._from_a_mirror(self._verified_release).decode(errors="replace")

    def _index(self, component: str) -> str:
        if component not in self._indexes:
            path = f"{component}/binary-{self.architecture}/Packages.xz"
            listed = re.search(rf"^ ([0-9a-f]{{64}}) +\d+ {re.escape(path)}$", self._release, re.M)
            packed = listed and self._fetch(f"dists/{_SUITE}/{path}", listed[1])
            self._indexes[component] = "\n" + lzma.decompress(packed).decode() if packed else ""
        return self._indexes[component]

    def current(self, name: str) -> Package | None:
        """The version that the mirror offers today. A virtual package has none."""
        for component in _COMPONENTS:
            index = self._index(component)
            if (start := index.find(f"\nPackage: {name}\n")) >= 0:
                end = index.find("\n\n", start)
                stanza = index[start : end if end > 0 else None]
                fields = dict(re.findall(r"^(\S+): (.*)$", stanza, re.M))
                depends = re.findall(r"(?:^|[,|]) *([a-z0-9.+-]+)", fields.get("Depends", ""))
                version, sha256, path = (fields[key] for key in ("Version", "SHA256", "Filename"))
                return Package(name, version, sha256, path, tuple(depends))
        return None

    def contents(self, package: Package) -> tarfile.TarFile:
        """A .deb is an ar archive: 8 bytes, then members at even offsets behind 60-byte headers."""
        deb, offset = self._fetch(package.path, package.sha256), 8
        while header := deb[offset : offset + 60]:
            size = int(header[48:58])
            if header.startswith(b"data.tar"):
                return tarfile.open(fileobj=io.BytesIO(deb[offset + 60 : offset + 60 + size]))
            offset += 60 + size + size % 2
        raise TareError(f"{package.path} is not a Debian package.", _NAME_A_MIRROR)
