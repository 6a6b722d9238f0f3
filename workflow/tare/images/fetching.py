"""Downloading all that some images need, so that another machine can build them offline."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from tare import layout
from tare.images import conda, debian, own_image
from tare.images.recipe import Recipe, conda_platform, environment_file

# Apptainer even where this machine has one: the other may not.
_TOOLS = ("compiler", "skopeo", "apptainer")


def _fetch_packages(file: Path) -> None:
    conda.fetch(file)
    if debian.read_requests(file)[0]:
        # Which of Debian's libraries are needed shows only beside conda's files.
        with tempfile.TemporaryDirectory(dir=layout.RESOURCES) as folder:
            conda.install_from(file, Path(folder))
            debian.fetch(file, Path(folder), conda_platform())


def fetch_all(recipes: Iterable[Recipe]) -> None:
    recipes = list(recipes)
    for name in _TOOLS:
        _fetch_packages(environment_file(name))
    for recipe in {(each.environment, each.packages): each for each in recipes}.values():
        with conda.specs_file(recipe) as file:
            _fetch_packages(file)
    for image in sorted({recipe.supply.image for recipe in recipes if recipe.supply}):
        if image.startswith("docker://"):
            own_image.fetch(image)
