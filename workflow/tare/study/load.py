"""From the YAML files to a plan. Probes nothing, so every machine makes the same plan."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tare import layout
from tare.base.errors import TareError, nearest_choice
from tare.base.looks import USUAL_BLOCKS
from tare.images.recipe import Image
from tare.study.case import Case
from tare.study.cases import Cases
from tare.study.claim_spec import Claims
from tare.study.claims import imported_claims, read_claims
from tare.study.design import apply_design
from tare.study.document import Document, KeyPath, load_document
from tare.study.entries import Entry
from tare.study.figures import read_figures
from tare.study.looks import AUTO, FIRST_LOOK, with_looks
from tare.study.plan import Comparison, Plan
from tare.study.settings import add_variants, load_settings, load_site, read_programs
from tare.study.site import LAYER_STORAGE, RuntimeChoice, Site
from tare.study.supplies import Unsupplied
from tare.study.validation import checked, choose, schema_named, with_properties

IMPORTED = "imported"
_RESERVED = (layout.RAW.name, layout.FAILED.name, layout.SITES.name)
# A smoke run takes five blocks, the fewest that give an interval, if that makes no more than this.
_SMOKE_TOTAL = 120
_SMOKE_BLOCKS = 5


def _study_document(name: str) -> Document:
    if name in _RESERVED:
        raise TareError(
            f"a study cannot be called '{name}'.", f"results/{name} is taken; rename it."
        )
    files = {
        file.stem: file for kind in ("yml", "yaml") for file in layout.STUDIES.glob(f"*.{kind}")
    }
    if not files:
        raise TareError(f"there is no study in {layout.STUDIES}.", "run this in a project's root.")
    if name not in files:
        remedy = nearest_choice(name, [*files, IMPORTED])
        raise TareError(f"study: there is no {layout.STUDIES}/{name}.yaml.", remedy)
    return load_document(files[name])


def _runtimes(
    document: Document, path: KeyPath, names: Sequence[str], known: Mapping[str, RuntimeChoice]
) -> list[RuntimeChoice]:
    # Every block runs native, so naming it changes nothing.
    chosen = [
        choose(document, (*path, index), name, known, "runtime")
        for index, name in enumerate(names)
        if name.lower() != "native"
    ]
    return [known[name] for name in dict.fromkeys(chosen)]


def _refuse_too_many(document: Document, blocks: int, site: Site) -> None:
    if blocks > site.max_jobs:
        raise document.error(
            (),
            f"this study has {blocks} blocks; the limit is {site.max_jobs}.",
            "shorten its lists, lower `blocks`, or raise `max_jobs` in the site file.",
        )


def _mismatch(case: Case, runtime: RuntimeChoice, site: Site) -> TareError | None:
    kind = runtime.kind
    lacks = {
        "has no writable layer": case.storage == LAYER_STORAGE and not kind.has_writable_layer,
        "cannot run ranks under a launcher": case.is_launched and not kind.can_run_mpi,
        "cannot share a node among ranks": case.workload.ranks_per_node > 1
        and not kind.can_join_ranks,
        "cannot pass GPUs": case.gpus > 0 and not kind.can_pass_gpus,
        "keeps images in a store of its own, not on `image_on`": bool(case.image_on)
        and kind.keeps_own_store,
        f"cannot run {case.benchmark_name}": not (kind.shares_kernel or case.benchmark.runs_in_vm),
        "has no pull that Tare can time": case.benchmark.pulls_image and not kind.can_pull,
    }
    if lack := next((lack for lack, holds in lacks.items() if holds), None):
        return TareError(
            f"{runtime.name} {lack}.", "give this case a list of `runtimes` without it."
        )
    is_spread = case.workload.nodes > 1 and case.benchmark.needs_shared_storage(case.workload)
    if is_spread and not site.is_shared(case.storage):
        return TareError(
            "on several nodes, this case needs a storage that they share.",
            "name one of the site file's `storages` as its `storage`.",
        )
    if case.uses_host_mpi and not site.mpi.host_library:
        return TareError("the site names no MPI.", "set `mpi: host_library` in the site file.")
    if case.storage == LAYER_STORAGE and case.is_launched:
        return TareError("a container's own layer is for one rank.", "choose another `storage`.")
    if case.counters and case.is_launched:
        return TareError("counters cover one process tree, not ranks.", "leave `counters` out.")
    return None


def _sized(comparison: Comparison, blocks: int | str | None) -> Comparison:
    if blocks is None:
        return replace(comparison, n_blocks=USUAL_BLOCKS, design={"usual": True})
    if blocks == AUTO:
        return replace(comparison, n_blocks=FIRST_LOOK, design={"auto": True})
    return replace(comparison, n_blocks=int(blocks), design={})


def _size(blocks: int | str | None) -> tuple[bool, int]:
    return blocks == AUTO, 0 if blocks == AUTO else int(blocks or USUAL_BLOCKS)


class _Comparisons:
    """Collects comparisons. Those that share their records get the largest size asked for."""

    def __init__(self, site: Site) -> None:
        self._site, self._cases = site, Cases()
        self._runtimes: dict[tuple[str, str], RuntimeChoice] = {}
        self._blocks: dict[tuple[str, str], int | str | None] = {}

    def add(
        self, entry: Entry, case: Case, runtimes: Sequence[RuntimeChoice], blocks: int | str | None
    ) -> None:
        name = self._cases.add(entry, case)
        for runtime in runtimes:
            if mismatch := _mismatch(case, runtime, self._site):
                raise entry.document.error(entry.path, mismatch.cause, mismatch.remedy)
            self._runtimes[name, runtime.name] = runtime
            work = case.id, runtime.name
            self._blocks[work] = max(blocks, self._blocks.get(work, blocks), key=_size)

    def __iter__(self) -> Iterator[Comparison]:
        cases, images = self._cases.by_name(), dict[Image, Image]()
        for (name, _), runtime in self._runtimes.items():
            image = Image((case := cases[name]).recipe, self._site.anchor_folder)
            comparison = Comparison(self._site, case, runtime, images.setdefault(image, image), 0)
            yield _sized(comparison, self._blocks[case.id, runtime.name])


def _comparisons(
    document: Document,
    study: Mapping[str, Any],
    settings: Mapping[str, Any],
    site: Site,
    known: Mapping[str, RuntimeChoice],
    unsupplied: dict[str, str],
) -> list[Comparison]:
    is_smoke = settings["scale"] == "smoke"
    usual = _runtimes(document, ("runtimes",), study["runtimes"], known)
    sweeps = []
    for index, raw in enumerate(study["cases"]):
        entry = Entry.read(document, index, raw, is_smoke)
        own = entry.given.get("runtimes")
        runtimes = _runtimes(document, (*entry.path, "runtimes"), own, known) if own else usual
        if not runtimes:
            raise document.error(
                entry.path, "no runtime to compare with native.", "list some under `runtimes`."
            )
        sweeps.append((entry, runtimes, entry.given.get("blocks", study["blocks"])))
    # Counted before any sweep is spelled out, which could take hours.
    _refuse_too_many(document, sum(e.size * len(r) for e, r, _ in sweeps), site)

    collected = _Comparisons(site)
    for entry, runtimes, blocks in sweeps:
        for case in entry.cases(site, study["margin"], study["pairing"], study["launch"]):
            if isinstance(case, Unsupplied):
                if not study["skip_unavailable"]:
                    raise document.error(entry.path, case.lack.cause, case.lack.remedy)
                unsupplied[case.name] = str(case.lack)
                continue
            collected.add(entry, case, runtimes, blocks)
    comparisons = list(collected)
    if settings["blocks"]:
        comparisons = [_sized(c, settings["blocks"]) for c in comparisons]
    elif is_smoke:
        most = max(1, min(_SMOKE_BLOCKS, _SMOKE_TOTAL // max(1, len(comparisons))))
        comparisons = [_sized(c, min(c.n_blocks, most)) for c in comparisons]
    comparisons = apply_design(comparisons, settings)
    _refuse_too_many(document, sum(c.n_blocks for c in comparisons), site)
    return comparisons


def load_plan(overrides: Mapping[str, Any], document: Document | None = None) -> Plan:
    """The plan for `--config` settings such as `{"study": "demo", "blocks": 5}`.

    `document` stands in for the study's file.
    """
    settings = load_settings(overrides)
    site, runtimes = load_site(settings)
    if settings["study"] == IMPORTED and not document:
        figures = read_figures(Document(IMPORTED), {"figures": {}, "figure_sets": {}}, [])
        named = settings["claims"]
        claims = imported_claims(_study_document(named)) if named else Claims()
        return Plan(IMPORTED, site, [], measure=False, figures=figures, claims=claims)
    if settings["claims"]:
        raise TareError("--config claims is for imported logs.", f"add study={IMPORTED}.")
    document = document or _study_document(settings["study"])
    shared = {key: schema_named("site")["properties"][key] for key in ("variants", "programs")}
    study = checked(document, with_properties(schema_named("study"), shared))
    add_variants(document, study["variants"], runtimes)
    site = replace(site, programs={**read_programs(document, study["programs"]), **site.programs})
    unsupplied: dict[str, str] = {}
    comparisons = _comparisons(document, study, settings, site, runtimes, unsupplied)
    # A study's budget is for its `blocks: auto`, which a number of blocks or a smoke run replaces.
    own_budget = study["budget"] if any(each.is_auto for each in comparisons) else None
    plan = Plan(
        settings["study"],
        site,
        comparisons,
        figures=read_figures(document, study, comparisons),
        unsupplied=unsupplied,
        budget=settings["budget"] or own_budget,
        claims=replace(
            read_claims(document, study, site, comparisons), is_smoke=settings["scale"] == "smoke"
        ),
        **{key: study[key] for key in ("description", "margin", "skip_unavailable")},
        **{key: settings[key] for key in ("scale", "measure", "recheck")},
    )
    return with_looks(plan)
