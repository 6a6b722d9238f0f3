"""Taking over the tools and bundled images that the other test processes have built."""

import subprocess


def _finished(resources):
    """Each build's folder, and what of it to take. A conversion may be under way beside them."""
    for mark in resources.glob("tools/*/.installed"):
        yield mark.parent, [mark.parent]
    for description in resources.glob("images/*/image.json"):
        folder = description.parent
        # Tests change the programs that they supply. A failed build leaves empty files.
        if description.stat().st_size and not (folder / "program.json").exists():
            yield folder, [f for f in folder.iterdir() if not f.name.startswith(("draft-", "tmp"))]


def adopt_builds(resources, others):
    """As hard links, since two calls of Snakemake must not build in one folder at once."""
    for other in others:
        for folder, paths in _finished(other):
            if not (resources / folder.relative_to(other)).exists():
                names = [path.relative_to(other) for path in paths]
                copy = ["cp", "--archive", "--link", "--parents", *names, resources]
                subprocess.run(copy, cwd=other, check=True)
