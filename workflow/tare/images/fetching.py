"""Downloading all that some images need, so that another machine can build them offline."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tare import layout
from tare.images import conda, debian, own_image
from tare.images.recipe import Recipe, conda_platform, environment_file

# Apptainer even where this machine has one: the other may not.
_TOOLS = ("compiler", "skopeo", "apptainer")


def _fetch_environment(name: str) -> None:
    file = environment_file(name)
    conda.fetch(file)
    if debian.read_requests(file)[0]:
        # Which of Debian's libraries are needed shows only beside conda's files.
        with tempfile.TemporaryDirectory(dir=layout.RESOURCES) as folder:
            conda.install(name, Path(folder))
            debian.fetch(file, Path(folder), conda_platform())


def _fetch_supplied(packages: Iterable[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "supplied.yaml")
        file.write_text(json.dumps({"dependencies": ["bash", "coreutils", *packages]}))
        conda.fetch(file)


def fetch_all(recipes: Iterable[Recipe]) -> None:
    recipes = list(recipes)
    for name in dict.fromkeys([*_TOOLS, *(recipe.environment for recipe in recipes)]):
        _fetch_environment(name)
    for supply in dict.fromkeys(recipe.supply for recipe in recipes if recipe.supply):
        if supply.conda:
            _fetch_supplied(supply.conda)
        if supply.image.startswith("docker://"):
            own_image.fetch(supply.image)
