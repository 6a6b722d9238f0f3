"""The Apptainer that the workflow installs where the site has none."""

from pathlib import Path

import pytest

from tare.images.recipe import tool_prefix
from tare.runtimes import apptainer

SETTINGS = "# root default capabilities = file\nroot default capabilities = {}\nmount dev = yes\n"


@pytest.mark.parametrize(("is_limited", "expected"), [(True, "no"), (False, "full")])
def test_a_limited_root_gets_its_setting_and_the_package_cache_stays_as_it_is(
    tmp_path, monkeypatch, is_limited, expected
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(apptainer, "_root_lacks_resource_capability", lambda: is_limited)
    (cached := tmp_path / "cached.conf").write_text(SETTINGS.format("full"))
    installed = tool_prefix("apptainer") / "etc/apptainer/apptainer.conf"
    installed.parent.mkdir(parents=True)
    installed.hardlink_to(cached)
    (tool_prefix("apptainer") / ".installed").touch()

    apptainer.Apptainer(Path("/stage")).install()

    assert installed.read_text() == SETTINGS.format(expected)
    assert cached.read_text() == SETTINGS.format("full")
