"""Runtimes that the site file describes."""

import pickle
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from support import custom_runtimes, direct
from support.project import need_programs
from tare.base.errors import TareError
from tare.runtimes import custom, loading
from tare.runtimes.contract import Launch
from tare.study.settings import load_settings, load_site

IMAGE = SimpleNamespace(key="img", prefix=Path("/P"))
LAUNCH = Launch(Path("/W"), Path("/T"), binds=["/opt/a b"])
STARTUP = {"benchmark": "startup", "rounds": 1}


@pytest.fixture
def runtimes_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(described, **keys):
        (tmp_path / "site.yaml").write_text(yaml.dump({"custom_runtimes": described, **keys}))
        return load_site(load_settings({"site_file": "site.yaml"}))[1]

    return load


def test_a_prefix_takes_each_mount_and_a_variants_flags(runtimes_of):
    described = {"command": "/bin/sh -r={image} {mounts} {flags} ${HOME} -w {workdir} --"}
    described["mount"] = "-v {source}:{target}"
    variants = {"v": {"runtime": "mine", "flags": "-x -y"}}
    choice = runtimes_of({"mine": described}, variants=variants)["v"]
    choice = pickle.loads(pickle.dumps(choice))
    assert choice.kind(Path("/S"), choice.flags).command(IMAGE, Path("/I"), LAUNCH) == [
        *("/bin/sh", "-r=/I", "-v", "/W:/scratch", "-v", "/opt/a b:/opt/a b", "-x", "-y"),
        *("${HOME}", "-w", "/scratch", "--"),
    ]


def test_flags_are_not_dropped_in_silence(runtimes_of):
    kind = runtimes_of({"mine": {"command": "/bin/sh {image}"}})["mine"].kind
    with pytest.raises(TareError, match="no place for flags"):
        kind(Path("/S"), ["-x"]).command(IMAGE, Path("/I"), LAUNCH)


def test_the_words_are_part_of_an_id_but_the_programs_place_is_not(runtimes_of):
    def spec(command, **keys):
        return runtimes_of({"mine": {"command": command, **keys}})["mine"].spec

    assert spec("/opt/1/run {image}") == spec("/opt/2/run {image}", version="run -V")
    assert spec("run {image}") != spec("run --net {image}")
    assert spec("run {image}") != spec("run {image}", image="squashfs")


def test_the_documented_uenv(runtimes_of):
    uenv = runtimes_of(custom_runtimes.documented())["uenv"].kind(Path("/S"))
    assert uenv.srun_flags(IMAGE, Path("/I"), LAUNCH) == ["--uenv=/I:/P"]
    assert uenv.working_folder(Path("/W")) == "/W"


def test_the_documented_sarus_suite(runtimes_of, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(custom, "run", lambda words: calls.append(" ".join(words[:2])))
    monkeypatch.setattr(loading, "copy_image", lambda *arguments: None)
    for folder in ("tmp", "images"):
        (tmp_path / folder).mkdir()
    suite = runtimes_of(custom_runtimes.documented())["sarus-suite"].kind(tmp_path)
    suite.stage(IMAGE, staged := tmp_path / f"images/{suite.staged_as}-img")
    suite.write_launch_files(IMAGE, staged, LAUNCH)
    suite.clear()

    assert calls == ["podman load", "sarusctl migrate", "podman rmi", "sarusctl rmi"]
    [flag] = suite.srun_flags(IMAGE, staged, LAUNCH)
    assert tomllib.loads(Path(flag.removeprefix("--edf=")).read_text()) == {
        "image": f"localhost/{loading.own_name(IMAGE)}:latest",
        "mounts": ["/W:/scratch", "/opt/a b:/opt/a b"],
        "workdir": "/scratch",
    }


@pytest.mark.parametrize(
    ("name", "described", "cause"),
    [
        ("Docker", {"command": "x {image}"}, "is a runtime already"),
        ("mine", {}, "either a `command` or options of `srun`"),
        ("mine", {"command": "x {image}", "srun": "-y"}, "either a `command`"),
        ("mine", {"command": "x {imgae}"}, "(?s)stands for nothing.*did you mean 'image'"),
        ("mine", {"command": "x"}, "nothing names the image"),
        ("mine", {"command": "x {image} {mounts}"}, "`mount` and {mounts} need each other"),
        ("mine", {"command": "x {image}", "file": "a"}, "`file` and {file} need each other"),
        ("mine", {"command": "x {image}", "image": "bundle"}, "only srun"),
        ("mine", {"srun": "{image}", "image": "squashfs", "load": "x"}, "no other form"),
        ("mine", {"command": "x '{image}"}, "is not valid"),
    ],
)
def test_a_bad_description_is_refused(runtimes_of, name, described, cause):
    with pytest.raises(TareError, match=cause):
        runtimes_of({name: described})


@pytest.mark.slow
def test_bubblewrap_and_a_mounted_payload_run_but_a_prefix_that_contains_nothing_fails(new_project):
    need_programs("bwrap", "squashfuse", "mksquashfs")
    project = new_project("tare-test")
    # As uenv does it: the host's files, and a SquashFS over one folder.
    mounting = (
        'squashfuse "$0" "$1/" && top=$1 && shift && "$@"; code=$?; umount "$top/"; exit $code'
    )
    unshare = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    described = {
        **custom_runtimes.documented(),
        "mounted": {"command": [*unshare, mounting, "{image}", "{payload}"], "image": "payload"},
        "bare": {"command": "env IMAGE={image}"},
        "hollow": {"command": [*unshare, 'exec "$@"', "{image}"]},
    }
    project.site(custom_runtimes=described)
    project.study(STARTUP, runtimes=["bwrap", "mounted", "bare", "hollow"])
    output = direct.measure(project)

    names = [record["spec"]["runtime"]["name"] for record in project.records()]
    assert names == ["bwrap", "mounted"], output
    assert "the benchmark did not run in a container" in output
    assert "the container reads the host's copy of" in output
    assert "bwrap  works" in project.tare("doctor", "bwrap")
