"""Projects with other folders still take turns, and clear away only what the dead have left."""

import json
import os
import subprocess
import threading
from dataclasses import replace

import psutil
import pytest

from tare.measure import node_folders
from tare.measure.leftovers import Leftovers, Owner, erase_leftovers, scratch_in
from tare.measure.node_folders import claim, clear_stage
from tare.measure.node_lock import between_blocks, node_lock
from tare.measure.processes import TOKEN_VARIABLE
from tare.study.site import Site, Storage


@pytest.fixture
def site_with(tmp_path, monkeypatch):
    monkeypatch.setattr(node_folders, "_NODES_OWN", str(tmp_path))

    def make(stage, anchor, **storages):
        for name in (stage, anchor, *storages.values()):
            (tmp_path / name).mkdir(exist_ok=True)
        stored = {key: Storage(str(tmp_path / name)) for key, name in storages.items()}
        return Site(stage=str(tmp_path / stage), anchor=str(tmp_path / anchor), storages=stored)

    return make


def waits(first, second):
    entered = threading.Event()

    def enter():
        with second:
            entered.set()

    with first:
        (other := threading.Thread(target=enter)).start()
        has_waited = not entered.wait(0.3)
    other.join()
    return has_waited


def test_blocks_run_alone_and_builds_side_by_side(site_with):
    one, other = site_with("a", "a"), site_with("b", "b")
    assert waits(node_lock(one), node_lock(other))
    assert waits(node_lock(one), between_blocks())
    assert waits(between_blocks(), node_lock(one))
    assert not waits(between_blocks(), between_blocks())


def test_a_stage_in_the_nodes_own_folder_does_not_wait_for_itself(site_with):
    with node_lock(site := site_with(".", ".")):
        assert (site.stage_folder / "images").is_dir()


@pytest.fixture
def block_of(site_with):
    """A block of another project, with a process and a scratch folder."""
    started = []

    def start(owner, *folders):
        with node_lock(theirs := site_with("theirs", "theirs")):
            token, stage = os.urandom(6).hex(), str(theirs.stage_folder)
        noted_in = list(map(str, (node_folders.node_folder(), stage, *folders)))
        Leftovers(owner, token, stage, stage, "control", "", noted_in).note()
        (scratch := scratch_in(theirs.stage_folder, token)).mkdir()
        started.append(process := subprocess.Popen(["sleep", "60"], env={TOKEN_VARIABLE: token}))
        return scratch, process

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_only_a_dead_owners_things_are_removed(site_with, block_of):
    me = Owner.this_process()
    dead = replace(me, started=psutil.boot_time() - 60)
    blocks = [block_of(owner) for owner in (me, replace(dead, host="another"), dead)]
    (later_format := node_folders.node_folder() / ".running-new.json").write_text("[]")
    (old_format := blocks[0][0].with_name("running.pickle")).write_text("of an earlier release")
    erase_leftovers(site_with("mine", "mine"))
    assert [(scratch.exists(), process.poll() is None) for scratch, process in blocks] == [
        (True, True),
        (True, True),
        (False, False),
    ]
    assert later_format.exists() and old_format.exists()
    notes = [json.loads(file.read_text()) for file in old_format.parent.glob(".running-*")]
    assert sorted(note["owner"]["host"] for note in notes) == sorted([me.host, "another"])


@pytest.mark.parametrize("shared", [{"anchor": "theirs"}, {"anchor": "mine", "disk": "theirs"}])
def test_clearing_leaves_another_projects_stage_its_block(site_with, block_of, shared):
    scratch, _ = block_of(replace(Owner.this_process(), host="another"))
    (image := scratch.with_name("images") / "native-x").mkdir()
    with node_lock(site := site_with("mine", **shared)):
        (own := site.stage_folder / "images/native-y").mkdir()
        clear_stage(site)
    assert (scratch.exists(), image.exists(), own.exists()) == (True, True, False)


def test_an_idle_storage_is_cleared_of_images_alone(site_with):
    site = site_with("mine", "mine", disk="disk")
    claim(folder := node_folders.folders_of(site)[-1], "storages")
    for name in ("images", "podman"):
        (folder / name).mkdir()
    with node_lock(site):
        clear_stage(site)
    assert os.listdir(folder) == ["podman"]
