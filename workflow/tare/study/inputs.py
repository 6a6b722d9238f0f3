"""Prepares a case's input once for all runs, where Snakemake runs."""

import contextlib
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tare import machine
from tare.benchmarks.contract import Benchmark, Setting
from tare.errors import TareError
from tare.images.invocation import payload_environment, program_words
from tare.images.recipe import Image
from tare.images.relocation import relocated_payload
from tare.study.case import Case
from tare.study.site import expanded
from tare.subprocesses import remove_tree, run


def _copy_input(source: Path, folder: Path) -> None:
    try:
        if source.is_dir():
            shutil.copytree(source, folder, dirs_exist_ok=True)
        else:
            shutil.copy(source, folder)
    except OSError as error:
        # copytree lists source, target and reason for every file that it failed on.
        reason = error.args[0][0][2] if isinstance(error, shutil.Error) else error
        raise TareError(
            f"the input {source} cannot be copied: {reason}.",
            "correct its path, and check that it is readable and that no link in it dangles.",
        ) from None
    # Copies of read-only files could be neither overwritten nor cleared away.
    run(["chmod", "-R", "u+w", folder])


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

    # Most inputs are only copied, which is not worth unpacking an image for.
    is_made = type(case.benchmark).prepare_input is not Benchmark.prepare_input
    with (
        relocated_payload(image) if is_made else contextlib.nullcontext("") as prefix,
        tempfile.TemporaryDirectory(dir=folder.parent) as temporary,
    ):
        setting = Setting(Path(prefix), machine.node_size(), machine.cpu_features())
        for source in map(expanded, case.inputs):
            _copy_input(source, Path(temporary))
        with contextlib.chdir(temporary):
            names = list(case.benchmark.prepare_input(parameters, setting, run_in_payload))
            kept = Path(temporary, ".kept")
            kept.mkdir()
            for name in names:
                shutil.move(name, kept)
        remove_tree(folder)
        kept.rename(folder)
