"""Prepares a case's input once for all runs, where Snakemake runs."""

import contextlib
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tare import machine
from tare.base.errors import USER_ERRORS, TareError
from tare.base.files import replace_text
from tare.base.hashing import remembered_hashes
from tare.base.subprocesses import remove_tree, run
from tare.benchmarks.contract import Benchmark, Setting
from tare.images.invocation import payload_environment, program_words
from tare.images.recipe import Image
from tare.images.relocation import relocated_payload
from tare.images.sources import Sources
from tare.images.users_files import is_litter, refuse_endless
from tare.study.case import Case
from tare.study.site import expanded


def _entries(path: Path, name: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    """Files and folders by their names in the run's folder, also behind links."""
    if not path.is_dir():
        if not path.is_file():
            what = "is no file or folder" if path.exists() else "does not exist"
            raise TareError(f"the input {path} {what}.", "correct its path, or remove the link.")
        yield str(name), path
        return
    refuse_endless(path)
    if (real := path.resolve()) in above:
        raise TareError(f"the input {path} is a link to a folder that holds it.", "remove it.")
    yield str(name), path
    for entry in sorted(os.listdir(path)):
        if not is_litter(entry):
            yield from _entries(path / entry, name / entry, (*above, real))


def _contents(case: Case) -> Iterator[tuple[str, dict[str, Path]]]:
    """Each input's name, with what it brings."""
    for name, source in zip(case.workload.inputs, case.inputs, strict=True):
        path = expanded(source)
        is_spread = path.is_dir() and name not in case.folders
        yield name, dict(_entries(path, Path() if is_spread else Path(path.name)))


def input_hashes(case: Case) -> dict[str, dict[str, str]]:
    """Of the user's files as they are now, by the input's name and then the file's."""
    return {
        name: remembered_hashes({n: path for n, path in content.items() if path.is_file()})
        for name, content in _contents(case)
    }


def _is_made(case: Case) -> bool:
    """Whether the program makes the input, which otherwise is only copied."""
    return type(case.benchmark).prepare_input is not Benchmark.prepare_input


def _sources(case: Case, image: Image) -> dict[str, Any]:
    maker = Sources.stored(image).own_digest if case.supply and _is_made(case) else ""
    return {key: of for key, of in (("inputs", input_hashes(case)), ("maker", maker)) if of}


def _sources_file(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.json")


def prepared_from(case: Case) -> dict[str, Any]:
    if case.input_folder:
        with contextlib.suppress(FileNotFoundError):
            return dict(json.loads(_sources_file(case.input_folder).read_bytes()))
    return {}


def is_input_stale(case: Case, image: Image, is_image_stale: bool) -> bool:
    if is_image_stale and _is_made(case):
        return True
    try:
        return _sources(case, image) != prepared_from(case)
    except USER_ERRORS:
        # Preparing it fails too, and tells why.
        return True


def _copy_input(content: Mapping[str, Path], folder: Path) -> None:
    for name, path in content.items():
        if path.is_dir():
            (folder / name).mkdir(exist_ok=True)
        else:
            shutil.copy2(path, folder / name)
            # Copies of read-only files could not be overwritten.
            (folder / name).chmod(path.stat().st_mode | stat.S_IWUSR)


def prepare_input(case: Case, image: Image) -> None:
    """Fill `case.input_folder`. Of the image, this needs only the root filesystem."""
    parameters, folder = case.benchmark.input_parameters(case.workload), case.input_folder
    assert parameters is not None and folder is not None
    folder = folder.absolute()
    folder.parent.mkdir(parents=True, exist_ok=True)
    variables = [f"{name}={value}" for name, value in payload_environment(image).items()]

    def run_in_payload(argv: Sequence[str], answer: str = "") -> str:
        enter = [str(image.prefix / "bin/tare-enter"), *variables, "--"]
        words = (*enter, *program_words(image, argv))
        return run(
            [word.replace(str(image.prefix), prefix) for word in words],
            stdin=answer + "\n",
            remedy=f"check {case.name}.",
        )

    sources = _sources(case, image)
    with (
        relocated_payload(image) if _is_made(case) else contextlib.nullcontext("") as prefix,
        tempfile.TemporaryDirectory(dir=folder.parent) as temporary,
    ):
        setting = Setting(Path(prefix), machine.node_size(), machine.cpu_features())
        for _, content in _contents(case):
            _copy_input(content, Path(temporary))
        if _sources(case, image) != sources:
            raise TareError("it changed while it was copied.", "run again.")
        with contextlib.chdir(temporary):
            names = list(case.benchmark.prepare_input(parameters, setting, run_in_payload))
            kept = Path(temporary, ".kept")
            kept.mkdir()
            for name in names:
                shutil.move(name, kept)
        remove_tree(folder)
        replace_text(_sources_file(folder), json.dumps(sources))
        kept.rename(folder)
