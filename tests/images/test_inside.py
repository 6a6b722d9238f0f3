"""Whatever an image's links say, nothing outside it is written or deleted."""

import io
import os
import tarfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tare.base.errors import TareError
from tare.images.inside import inside, keep_links_inside
from tare.images.layers import apply_layer
from tare.images.mount_points import make_empty, renew_folder


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def data(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (folder / "thesis").write_text("mine")
    yield folder
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"thesis": "mine"}


def layer(root, *entries):
    """Each entry is a name, and a content, `-> target`, `= target` or None for a folder."""
    with tarfile.open(file := root.parent / "layer.tar", "w") as archive:
        for name, what in entries:
            entry, content = tarfile.TarInfo(name), None
            if what is None:
                entry.type = tarfile.DIRTYPE
            elif what.startswith(("-> ", "= ")):
                entry.type = tarfile.SYMTYPE if what[0] == "-" else tarfile.LNKTYPE
                entry.linkname = what.split(" ", 1)[1]
            else:
                entry.size, content = len(what), io.BytesIO(what.encode())
            archive.addfile(entry, content)
    apply_layer(file, root)


def test_a_path_is_found_as_a_container_finds_it(root):
    layer(root, ("usr/bin", None), ("bin", "-> /usr/bin"), ("up", "-> ../../../usr"))
    assert inside(root, "/bin/sh") == inside(root, "../up/bin/sh") == root / "usr/bin/sh"
    assert inside(root, "/bin/../lib") == root / "usr/lib"
    assert inside(root, "/bin", follow=False) == root / "bin"
    (root / "loop").symlink_to("loop")
    with pytest.raises(TareError, match="circle"):
        inside(root, "loop/file")


@pytest.mark.parametrize("way", ["{data}", "../data", "../../../../../../../..{data}"])
def test_layers_and_mount_points_stay_in_the_image(root, data, way):
    link = f"-> {way.format(data=data)}"
    layer(root, ("a", link), ("b", link), ("c", link), ("file", f"{link}/thesis"))
    layer(root, ("a/new", "x"), ("file", "y"), ("../data/other", "z"))
    layer(root, ("a/.wh.thesis", ""), ("b/.wh..wh..opq", ""))
    with pytest.raises(FileNotFoundError):
        layer(root, ("hard", "= a/thesis"))
    make_empty(root, "a/hosts", is_file=True)
    renew_folder(root, "c")
    assert inside(root, "a/new").read_text() == "x"
    assert (root / "file").read_text() == "y"


def test_a_layer_removes_and_replaces_what_is_below_it(root):
    layer(root, ("d/old", "1"), ("e/old", "1"), ("gone", "1"), ("f", "1"), ("same", "= f"))
    layer(root, ("d/new", "2"), ("d/.wh..wh..opq", ""), (".wh.gone", ""), ("e", "2"), ("f", "2"))
    files = {str(f.relative_to(root)): f.read_text() for f in root.rglob("*") if f.is_file()}
    assert files == {"d/new": "2", "e": "2", "f": "2", "same": "1"}


PATHS = st.lists(st.sampled_from(["a", "b", "c", ".."]), min_size=1, max_size=4).map("/".join)


@settings(derandomize=True, max_examples=60, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["", "/"]), PATHS), min_size=4, max_size=4))
def test_rewritten_links_lead_where_they_did_in_the_container(tmp_path_factory, targets):
    root = tmp_path_factory.mktemp("image")
    (root / "a/a").mkdir(parents=True)
    before = {}
    for name, (start, path) in zip(names := ("b", "c", "a/b", "a/a/c"), targets, strict=True):
        (root / name).symlink_to(start + path)
    for name in names:
        try:
            before[name] = inside(root, name)
        except TareError:
            continue
    keep_links_inside(root)
    for name in names:
        assert os.path.commonpath([root, os.path.realpath(root / name)]) == str(root)
    assert {name: (root / name).resolve() for name in before} == before
