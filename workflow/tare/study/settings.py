"""The settings of one call, of its site, and the runtimes that it may name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tare import layout
from tare.base.errors import TareError
from tare.images.supply import Supply
from tare.study.custom_runtimes import known_runtimes
from tare.study.document import Document, load_document
from tare.study.site import LAYER_STORAGE, LOCAL_STORAGE, MpiSettings, RuntimeChoice, Site, Storage
from tare.study.supplies import check_supply
from tare.study.validation import checked, choose, schema_named, validate, with_defaults

_DEFAULT_SITE_FILE = Path("config/site.yaml")
# Some runtimes mount over these, which would hide the image's copy of the payload.
_HIDDEN_IN_CONTAINERS = ("/tmp", "/home", "/dev", "/proc", "/sys", "/run", "/scratch", "/layer")


def load_settings(overrides: Mapping[str, Any]) -> dict[str, Any]:
    """config/config.yaml, under whatever `--config` gives."""
    schema = schema_named("config")
    documents = [load_document(layout.CONFIG)] if layout.CONFIG.exists() else []
    documents.append(Document("--config", dict(overrides)))
    given: dict[str, Any] = {}
    for document in documents:
        given |= validate(document, document.data, schema)
    settings: dict[str, Any] = with_defaults(given, schema)
    settings["site"] = settings["site"] or (
        "cluster" if settings["scheduler"] == "slurm" else "local"
    )
    return settings


def add_variants(
    document: Document, variants: Mapping[str, Any], runtimes: dict[str, RuntimeChoice]
) -> None:
    for name, variant in variants.items():
        path = ("variants", name)
        if name.lower() in ("native", *map(str.lower, runtimes)):
            raise document.error(path, f"'{name}' is a runtime already.", "choose another name.")
        base = runtimes[
            choose(document, (*path, "runtime"), variant["runtime"], runtimes, "runtime")
        ]
        flags, binary = (*base.flags, *variant["flags"]), variant["binary"] or base.binary
        runtimes[name] = replace(base, name=name, flags=flags, binary=binary)


def read_programs(document: Document, programs: Mapping[str, Any]) -> dict[str, Supply]:
    supplies = {}
    for name, given in programs.items():
        values: dict[str, Any] = {
            key: tuple(v) if isinstance(v, list) else v for key, v in given.items()
        }
        supplies[name] = Supply(name, **values)
        try:
            check_supply(supplies[name])
        except TareError as error:
            raise document.error(("programs", name), error.cause, error.remedy) from None
    return supplies


def _check_folders(document: Document, values: Mapping[str, Any]) -> None:
    anchor = Path(values["anchor"])
    if not anchor.is_absolute() or any(map(anchor.is_relative_to, _HIDDEN_IN_CONTAINERS)):
        raise document.error(
            ("anchor",),
            f"payloads cannot run from {anchor}.",
            f"give a full path, without variables, outside {', '.join(_HIDDEN_IN_CONTAINERS)}.",
        )
    for name in values["storages"]:
        if name.lower() in (LOCAL_STORAGE, LAYER_STORAGE):
            raise document.error(("storages", name), "this name is built in.", "choose another.")


def load_site(settings: Mapping[str, Any]) -> tuple[Site, dict[str, RuntimeChoice]]:
    file = Path(settings["site_file"] or _DEFAULT_SITE_FILE)
    if not settings["site_file"] and not file.exists() and not settings["measure"]:
        file = layout.SITES / settings["site"] / "site.yaml"
    is_absent = not settings["site_file"] and not file.exists()
    document = Document(str(file), {}) if is_absent else load_document(file)
    values = checked(document, schema_named("site"))
    _check_folders(document, values)

    runtimes = known_runtimes(document, values.pop("custom_runtimes"))
    for given, words in values.pop("runtime_flags").items():
        name = choose(document, ("runtime_flags", given), given, runtimes, "runtime")
        runtimes[name] = replace(runtimes[name], flags=tuple(words))
    add_variants(document, values.pop("variants"), runtimes)
    values["storages"] = {name: Storage(**given) for name, given in values["storages"].items()}
    values["programs"] = read_programs(document, values["programs"])
    values["mpi"] = mpi = MpiSettings(**values["mpi"])
    if mpi.host_library and not any(map(Path(mpi.host_library).is_relative_to, values["binds"])):
        raise document.error(
            ("mpi", "host_library"),
            "containers cannot see this file.",
            "add the MPI's install prefix to `binds`.",
        )
    site = Site(
        text=document.text,
        label=settings["site"],
        uses_slurm=settings["scheduler"] == "slurm",
        accept_drift=settings["accept_drift"],
        **values,
    )
    return site, runtimes
