"""Debian packages, from a small mirror that each test serves on loopback."""

import hashlib
import http.server
import io
import lzma
import re
import subprocess
import tarfile
import threading
from functools import partial

import pytest
import yaml

from support.project import need_programs
from tare.base.errors import TareError
from tare.images import debian, debian_archive, downloads

LIBRARIES = "usr/lib/x86_64-linux-gnu"
WANTED = {"greeter": {"bin/greeter": "usr/bin/greeter"}}


def deb(files):
    """Bytes are a file's content, and a string is a link's target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz") as archive:
        for path, content in files.items():
            entry = tarfile.TarInfo(f"./{path}")
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size, entry.mode = len(content), 0o755
            archive.addfile(entry, io.BytesIO(content))
    members = {"debian-binary": b"2.0\n", "control.tar": b"odd", "data.tar.xz": packed.getvalue()}
    return b"!<arch>\n" + b"".join(
        f"{name:48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in members.items()
    )


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    need_programs("gcc")
    folder = tmp_path_factory.mktemp("binaries")
    (folder / "word.c").write_text('const char *word(void) { return "hello"; }')
    (folder / "main.c").write_text("int puts(); char *word(); int main() { puts(word()); }")
    (folder / "new.map").write_text("GLIBC_2.36 { word; };")
    library = ["gcc", "-shared", "-fPIC", "word.c", "-Wl,-soname,libword.so.1", "-o"]
    for argv in (
        [*library, "library"],
        [*library, "new-library", "-Wl,--version-script=new.map"],
        ["gcc", "-w", "main.c", "./library", "-o", "program"],
        ["gcc", "-w", "main.c", "./new-library", "-o", "new-program"],
    ):
        subprocess.run(argv, cwd=folder, check=True)
    return {file.name: file.read_bytes() for file in folder.iterdir()}


class Mirror:
    def __init__(self, folder, binaries):
        self.folder, self.binaries = folder, binaries
        self.requests, self.outage = [], 0

    def publish(self, version="1.0-1", program="program"):
        packages = {
            "greeter": {"usr/bin/greeter": self.binaries[program], "usr/share/unwanted": b""},
            "libword1": {
                f"{LIBRARIES}/libword.so.1": "libword.so.1.2",
                f"{LIBRARIES}/libword.so.1.2": self.binaries["library"],
            },
            "libc6": {f"{LIBRARIES}/libc.so.6": b"Debian's"},
        }
        pool, dists = self.folder / "pool", self.folder / "dists/bookworm"
        pool.mkdir(parents=True, exist_ok=True)
        for old in pool.iterdir():
            old.unlink()
        index = ""
        for name, files in packages.items():
            content = deb({**files, "usr/share/version": version.encode()})
            (pool / f"{name}_{version}.deb").write_bytes(content)
            index += (
                f"Package: {name}\nVersion: {version}\nFilename: pool/{name}_{version}.deb\n"
                "Depends: libc6 (>= 2.34), libword-virtual | libword1 (>= 1)\n"
                f"SHA256: {hashlib.sha256(content).hexdigest()}\n\n"
            )
        packed, path = lzma.compress(index.encode()), "main/binary-amd64/Packages.xz"
        (dists / path).parent.mkdir(parents=True, exist_ok=True)
        (dists / path).write_bytes(packed)
        listing = f"SHA256:\n {hashlib.sha256(packed).hexdigest()} {len(packed)} {path}\n"
        (dists / "InRelease").write_text(listing)


@pytest.fixture
def mirror(tmp_path, binaries, monkeypatch):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            mirror.requests.append(self.path)
            is_down = len(mirror.requests) <= mirror.outage
            return self.send_error(503) if is_down else super().do_GET()

    handler = partial(Handler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        mirror = Mirror(tmp_path / "debian", binaries)
        mirror.address = f"http://127.0.0.1:{server.server_port}/debian/"
        mirror.publish()
        monkeypatch.setenv("TARE_DEBIAN_MIRROR", mirror.address)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setattr(debian_archive, "APT_FOLDER", tmp_path / "apt")
        monkeypatch.setattr(debian_archive, "public_mirror", lambda: f"{mirror.address}absent")
        monkeypatch.setattr(downloads, "FIRST_PAUSE_SECONDS", 0)
        yield mirror
        server.shutdown()


@pytest.fixture
def install(tmp_path, mirror):
    def call(wanted=WANTED, pins=None, platform="linux-64"):
        file = tmp_path / ("env.pins" if pins else "env.yaml")
        file.write_text("\n".join(pins) if pins else yaml.dump({"debian": wanted}))
        return debian.install(file, tmp_path / "prefix", platform)

    return call


def versions(pins):
    return [" ".join(pin.split()[:2]) for pin in pins]


def test_named_files_and_their_libraries_come_without_apt_or_dpkg(install, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert versions(install()) == ["debian:greeter ==1.0-1", "debian:libword1 ==1.0-1"]
    prefix = tmp_path / "prefix"
    assert sorted(file.name for file in prefix.glob("*/*")) == ["greeter", "libword.so.1"]
    environment = {"LD_LIBRARY_PATH": str(prefix / "lib")}
    assert subprocess.check_output(prefix / "bin/greeter", env=environment) == b"hello\n"


def test_a_library_that_the_prefix_has_is_kept(install, tmp_path):
    library = tmp_path / "prefix/lib/libword.so.1"
    library.parent.mkdir(parents=True)
    library.write_text("conda's")
    assert versions(install()) == ["debian:greeter ==1.0-1"]
    assert library.read_text() == "conda's"


def test_a_program_that_needs_a_newer_c_library_brings_debians(install, mirror, tmp_path):
    mirror.publish(program="new-program")
    assert "debian:libc6 ==1.0-1" in versions(install())
    assert (tmp_path / "prefix/lib/libc.so.6").read_text() == "Debian's"


def test_pins_outlive_a_point_release(install, mirror, tmp_path, monkeypatch, capsys):
    pins = install()
    mirror.publish("1.0-1+deb12u1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    assert versions(install(pins=pins))[0] == "debian:greeter ==1.0-1+deb12u1"
    assert "current versions" in capsys.readouterr().err


def test_cached_pins_need_no_mirror(install, tmp_path, monkeypatch):
    pins = install()
    monkeypatch.delenv("TARE_DEBIAN_MIRROR")
    (tmp_path / "prefix/lib/libword.so.1").unlink()
    assert install(pins=pins) == pins


@pytest.mark.parametrize("file", ["pool/libword1*", "dists/*/*/*/Packages.xz"])
def test_a_damaged_download_is_refused(install, mirror, tmp_path, file):
    next(mirror.folder.glob(file)).write_text("damaged")
    with pytest.raises(TareError, match="SHA-256"):
        install()
    assert not (tmp_path / "prefix").exists()


def test_a_mirror_may_be_a_folder(install, mirror, monkeypatch):
    monkeypatch.setenv("TARE_DEBIAN_MIRROR", str(mirror.folder))
    assert len(install()) == 2


@pytest.mark.parametrize(
    ("file", "text"),
    [("a.list", "deb [arch=amd64] {} trixie main"), ("a.sources", "Types: deb\nURIs: {}\n")],
)
def test_apts_mirror_serves_pins_but_its_index_must_be_signed(
    install, mirror, tmp_path, monkeypatch, file, text
):
    pins = install()
    monkeypatch.delenv("TARE_DEBIAN_MIRROR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    (tmp_path / "apt/sources.list.d").mkdir(parents=True)
    (tmp_path / "apt/sources.list.d" / file).write_text(text.format(mirror.address))
    (tmp_path / "prefix/lib/libword.so.1").unlink()
    assert install(pins=pins) == pins
    with pytest.raises(TareError, match=r"(?s)absent/dists.*TARE_DEBIAN_MIRROR"):
        install()


def test_a_host_without_apt_needs_no_setting(install, mirror, monkeypatch):
    monkeypatch.delenv("TARE_DEBIAN_MIRROR")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(debian_archive, "public_mirror", lambda: mirror.address)
    assert len(install()) == 2


def test_the_public_mirror_is_an_archives_root_behind_a_certificate():
    assert re.fullmatch(r"https://[^/]+/debian", debian_archive.public_mirror())


def test_a_download_is_tried_four_times(install, mirror):
    mirror.outage = 7
    with pytest.raises(TareError, match="cannot be fetched"):
        install()
    assert len(mirror.requests) == 4
    assert len(install()) == 2


def test_what_the_mirror_lacks_is_asked_for_once(install, mirror):
    (mirror.folder / "dists/bookworm/InRelease").unlink()
    with pytest.raises(TareError, match="InRelease cannot be fetched"):
        install()
    assert len(mirror.requests) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"wanted": {"absent": {"a": "b"}}}, "no package absent for amd64"),
        ({"platform": "linux-ppc64le"}, "no package greeter for ppc64el"),
        ({"platform": "linux-aarch64"}, "no package greeter for arm64"),
        ({"wanted": {"greeter": {"a": "usr/bin/absent"}}}, "holds no file usr/bin/absent"),
        ({"wanted": {"greeter": {"../a": "usr/bin/greeter"}}}, "relative paths"),
        ({"wanted": ["greeter"]}, "relative paths"),
    ],
)
def test_errors_name_their_cause(install, options, message):
    with pytest.raises(TareError, match=message):
        install(**options)
