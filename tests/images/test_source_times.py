"""Python compiles a source at every import unless it keeps the time that its .pyc holds."""

import io
import tarfile
from pathlib import Path

from tare.images import root_filesystem
from tare.images.layers import apply_layer
from tare.images.recipe import FIXED_TIME, Image, Recipe


def test_a_converted_image_keeps_the_times_of_the_users_python_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image, root = Image(Recipe("app"), Path("/anchor")), tmp_path / "root"
    times = {"lib/own.py": 1234, "lib/data": FIXED_TIME, f"{image.prefix}/ours.py"[1:]: FIXED_TIME}
    with tarfile.open("layer.tar", "w") as layer:
        for entry in map(tarfile.TarInfo, times):
            entry.mtime = 1234
            layer.addfile(entry, io.BytesIO())
    root.mkdir()
    apply_layer(Path("layer.tar"), root)
    image.root_filesystem.parent.mkdir(parents=True)
    root_filesystem._pack(image, root, ())

    with tarfile.open(image.root_filesystem) as packed:
        assert {entry.name: entry.mtime for entry in packed if entry.isfile()} == times
