import pytest

from tare.study.load import load_plan


@pytest.fixture
def plan_of(tmp_path, monkeypatch):
    """Loads a study, and a site file, given as text or bytes."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config/studies").mkdir(parents=True)

    def load(study, site=None, **settings):
        for name, content in (("studies/test.yaml", study), ("site.yaml", site or "")):
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / "config" / name).write_bytes(data)
        return load_plan({"study": "test", **settings})

    return load
