"""Tare's folders on nodes that have a cleaner, no disk, or a folder in common."""

import platform
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from tare import machine
from tare.base.errors import TareError
from tare.measure import stage
from tare.measure.node_folders import clear_stage
from tare.measure.node_lock import node_lock
from tare.runtimes import shared_lock
from tare.runtimes.native import Native
from tare.study.site import Site


class Counting(Native):
    times = 0

    def stage(self, image, target):
        self.times += 1
        (target / image.prefix.relative_to("/")).mkdir(parents=True)
        (target / "file").touch()


def image_in(site, digest="sha256:aa"):
    prefix = site.anchor_folder / "payloads/img"
    return SimpleNamespace(key="img", prefix=prefix, digest=lambda: digest)


def staged(site, runtime, **image):
    with node_lock(site):
        return stage.stage(runtime, image_in(site, **image))


@pytest.fixture
def site(tmp_path):
    return Site(stage=str(tmp_path), anchor=str(tmp_path))


@pytest.mark.parametrize("swept", [["*"], [".made-by-tare", "file"]])
def test_after_a_cleaner_the_folder_is_still_ours_and_its_images_are_made_anew(site, swept):
    runtime = Counting(site.stage_folder)
    assert staged(site, runtime) == staged(site, runtime)
    assert runtime.times == 1
    for file in [file for pattern in swept for file in site.stage_folder.rglob(pattern)]:
        if file.is_file():
            file.unlink()
    assert (staged(site, runtime) / "file").exists()


def test_a_folder_of_the_first_release_is_taken_over_without_its_marker(site):
    site.stage_folder.mkdir(mode=0o700)
    (site.stage_folder / "images").mkdir()
    assert staged(site, Counting(site.stage_folder)).is_dir()


def test_an_image_that_was_built_anew_replaces_its_old_copy(site):
    runtime = Counting(site.stage_folder)
    old, new = (staged(site, runtime, digest=digest) for digest in ("sha256:aa", "sha256:bb"))
    assert {entry.name for entry in old.parent.iterdir()} == {new.name, f"{new.name}.complete"}


def test_two_nodes_hold_a_shared_anchor_at_once_but_not_a_shared_stage(tmp_path, monkeypatch):
    def on(node, stage_name):
        monkeypatch.setattr(platform, "node", lambda: node)
        (tmp_path / stage_name).mkdir(exist_ok=True)
        return node_lock(Site(stage=str(tmp_path / stage_name), anchor=str(tmp_path)))

    with on("n1", "a"), on("n2", "b"), pytest.raises(TareError, match="shared with n1"):
        on("n3", "a").__enter__()


def test_an_anchor_may_be_on_the_network_but_not_a_stage(tmp_path, monkeypatch):
    (shared := tmp_path / "nfs").mkdir()
    monkeypatch.setattr(machine, "filesystem_type", lambda p: "nfs4" if shared in p.parents else "")
    with node_lock(Site(stage=str(tmp_path), anchor=str(shared))):
        pass
    with pytest.raises(TareError, match="is on nfs4"):
        node_lock(Site(stage=str(shared), anchor=str(tmp_path))).__enter__()


def test_an_image_store_holds_the_images_and_is_cleared_with_the_stage(tmp_path):
    (store := tmp_path / "store").mkdir()
    site = Site(stage=str(tmp_path), anchor=str(tmp_path), image_store=str(store))
    assert store in staged(site, Counting(site.stage_folder)).resolve().parents
    with node_lock(site):
        clear_stage(site)
    assert not list(store.rglob("file"))


def test_memory_is_told_from_a_disk():
    assert machine.is_in_memory(Path("/dev/shm"))
    assert not machine.is_in_memory(Path("/proc"))


def test_the_lock_between_nodes_waits_for_the_living_and_outlasts_the_dead(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_lock, "_PULSE_SECONDS", 0.01)
    lock, order = tmp_path / "lock", []

    def second():
        with shared_lock.one_node_at_a_time(lock):
            order.append("second")

    with shared_lock.one_node_at_a_time(lock):
        (other := threading.Thread(target=second)).start()
        other.join(0.1)
        order.append("first")
    other.join()
    lock.mkdir()
    monkeypatch.setattr(shared_lock, "_DEAD_SECONDS", 0.05)
    second()
    assert order == ["first", "second", "second"]
