"""From what was seen of both sides to what may make the container slow, the likeliest first."""

import filecmp
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tare.images.inside import inside
from tare.measure import variables
from tare.measure.host_mpi import C_LIBRARY
from tare.measure.observing.instructions import is_narrower
from tare.measure.observing.libraries import LIBC, MALLOC, MPI, has_role, linking_of
from tare.measure.observing.sight import Sight
from tare.records.observed import KERNEL, SET, Observed
from tare.study.diagnosis import Change, Suspect

THREADS = "threads"
# Where a container sees a folder of the host whose own path its image uses.
_HOST = "/host"
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# A file that holds less of the extra time is not worth a run.
_LEAST_SHARE = 0.1
# Shares of the extra time lie between these, and rank the suspects that have one.
_SURE, _LIKELY, _POSSIBLE = 2.0, 0.5, 0.05

_Ranked = Iterator[tuple[float, Suspect]]


def _stem(path: str) -> str:
    """Without a version, or the hash that a wheel adds."""
    return re.sub(r"(-[0-9a-f]{8})?(\.cpython-.*|[-.\d]*\.so[.\d]*)$", "", os.path.basename(path))


def _threads_in_words(side: Observed) -> str:
    return f"{side.busy_threads} busy thread(s) on {len(side.cpus)} CPU(s)"


def _settings(names: Iterable[str], side: Observed) -> str:
    given = [
        f"{n}={side.variables[n]}".removesuffix(f"={SET}") for n in names if n in side.variables
    ]
    return f"has {' '.join(given)}" if given else "does not set " + " or ".join(names)


@dataclass(frozen=True)
class Comparing:
    native_sight: Sight
    container_sight: Sight
    # The image's files, unpacked.
    tree: Path
    # What the container was seen with.
    made: Change
    # Of native and the container, in words. Empty without MPI.
    transports: Sequence[str] = ()

    @property
    def native(self) -> Observed:
        return self.native_sight.observed

    @property
    def container(self) -> Observed:
        return self.container_sight.observed

    def _share(self, places: Iterable[str], natively: Iterable[str]) -> float:
        """Of the container's extra time."""
        more = sum(self.container.time.get(place, 0) for place in set(places))
        more -= sum(self.native.time.get(place, 0) for place in set(natively))
        extra = self.container.seconds - self.native.seconds
        return max(0, min(1, more / extra)) if extra > 0 else 0

    def _time_in(self, share: float, place: str) -> str:
        extra = "remaining extra" if self.made else "extra"
        return f" {share:.0%} of the {extra} time is in {place}." if share >= _LEAST_SHARE else ""

    def _code(self, path: str, counterpart: str) -> str:
        """How the file's hot code falls short, if it does."""
        if not (code := self.container.hot.get(path)):
            return ""
        name, best = os.path.basename(path), self.container.cpu_instructions
        natively = self.native.hot.get(counterpart)
        if code.is_unoptimised and not (natively and natively.is_unoptimised):
            return f"{name} in the image was built without optimisation"
        if natively and is_narrower(code.instructions, natively.instructions):
            kinds = f"{code.instructions} code in the image and {natively.instructions} natively"
            return f"{name} runs {kinds}, on a CPU with {best}"
        if not natively and is_narrower(code.instructions, "AVX2"):
            return f"{name} runs {code.instructions} code, on a CPU with {best}"
        return ""

    def _are_alike(self, path: str, counterpart: str) -> bool:
        return filecmp.cmp(self.container_sight.files[path], counterpart, shallow=False)

    def _with_needs(self, path: str) -> list[str]:
        """Native's file, and the libraries that it needs and the container has not loaded."""
        by_soname = {linking_of(file).soname: at for at, file in self.native_sight.files.items()}
        there = {linking_of(file).soname for file in self.container_sight.files.values()}
        found = [path]
        for each in found:
            needed = set(linking_of(Path(each)).needed) - there
            lacking = (by_soname[n] for n in sorted(needed & by_soname.keys()))
            found += [at for at in lacking if at not in found]
        return [path, *(at for at in found[1:] if not re.fullmatch(C_LIBRARY, Path(at).name))]

    def _preloading(self, paths: Sequence[str], home: Path | None = None) -> Change:
        """A folder comes whole, for the plug-ins beside a library."""
        mounts, preloads = {}, []
        for path in map(Path, paths):
            folder = home if home and path.is_relative_to(home) else path.parent
            is_taken = inside(self.tree, folder).exists()
            mounts[str(folder)] = f"{_HOST * is_taken}{folder}"
            preloads.append(f"{_HOST * is_taken}{path}")
        preloads += filter(None, [self.container.variables.get("LD_PRELOAD")])
        return Change({"LD_PRELOAD": ":".join(preloads)} if paths else {}, list(mounts.items()))

    def _transport(self) -> str:
        if len(set(self.transports)) < 2:
            return ""
        return "the container uses {1}, native uses {0}.".format(*self.transports)

    def _libraries(self) -> _Ranked:
        for role, theirs in self.container.libraries.items():
            ours = self.native.libraries.get(role)
            if not ours or role == LIBC:
                continue
            is_libcs = role == MALLOC and ours == self.native.libraries.get(LIBC)
            if is_libcs or self._are_alike(theirs.path, ours.path):
                continue
            share = self._share([theirs.path], [ours.path])
            finding = f"the image uses {theirs}, native uses {ours}."
            cure = f"install {ours.name} in the image"
            if theirs.name == ours.name:
                code = self._code(theirs.path, ours.path)
                finding += f" {code}." if code else ""
                cure = f"build the image's {ours.name} as native's is built"
            finding += self._time_in(share, os.path.basename(theirs.path))
            home, rank = None, share
            if role == MPI:
                finding += f" {self._transport()[:1].upper()}{self._transport()[1:]}".rstrip()
                prefix = Path(ours.path).parent.parent
                home = None if inside(self.tree, prefix).exists() else prefix
                rank, cure = max(share, _LIKELY if self._transport() else 0), "use the host's MPI"
            elif self.container.obstacle or role == MALLOC:
                rank = max(share, _LIKELY * (theirs.name != ours.name))
            if rank >= _LEAST_SHARE:
                change = self._preloading(self._with_needs(ours.path), home)
                yield rank, Suspect(role, finding, cure, change, f"native's {role} bound in")

    def _builds(self) -> _Ranked:
        roles = [role for role in self.native.libraries if role not in (LIBC, MALLOC)]
        by_stem = {_stem(path): path for path in self.native_sight.files}
        for path in self.container.hot:
            if any(has_role(self.container_sight.files[path], role) for role in roles):
                continue
            name, ours = os.path.basename(path), by_stem.get(_stem(path), "")
            share = self._share([path], [ours])
            if share < _LEAST_SHARE or (ours and self._are_alike(path, ours)):
                continue
            shortfall = self._code(path, ours)
            other = (
                f"the image has another build of {name}" if ours else f"only the image runs {name}"
            )
            finding = f"{shortfall or other}.{self._time_in(share, name)}"
            cure = f"rebuild {name} with -O3 and for this CPU (-march=native)"
            cure = cure if shortfall else f"put native's build of {name} in the image"
            change = Change()
            if ours and not re.fullmatch(C_LIBRARY, name):
                lent = self._preloading(self._with_needs(ours)[1:])
                change = Change(lent.variables, [(ours, path), *lent.mounts])
            suspect = Suspect("build", finding, cure, change, f"native's {name} bound in")
            yield share * (1 if shortfall else _LIKELY / 2), suspect

    def differing_variables(self) -> list[str]:
        """Without its value, a variable can be undone only if the container adds it."""
        ours, theirs = self.native.variables, self.container.variables
        differing = (name for name in {**theirs, **ours} if ours.get(name) != theirs.get(name))
        return [
            name
            for name in differing
            if ours.get(name) != SET and not (name == "LD_PRELOAD" and name in ours)
        ]

    def as_native(self, what: str, names: Sequence[str]) -> Suspect:
        """The arm that gives the container native's values of these variables."""
        ours, theirs = self.native, self.container
        finding = f"the container {_settings(names, theirs)}, native {_settings(names, ours)}."
        if what == THREADS:
            finding += f" It has {_threads_in_words(theirs)}, native {_threads_in_words(ours)}."
        elif what == MPI and self._transport():
            finding = f"{self._transport()} {finding[:1].upper()}{finding[1:]}"
        elif what == MALLOC:
            finding += self._time_in(self._malloc_share(), "malloc's library and the kernel")
        values = {name: ours.variables.get(name, "") for name in names}
        added = " ".join(name for name in names if not values[name])
        lacking = " ".join(f"{name}={value}" for name, value in values.items() if value)
        cures = [f"take {added} out of the image"] * bool(added)
        cures += [f"set {lacking} in the container"] * bool(lacking)
        words = [f"{added} unset"] * bool(added) + [lacking] * bool(lacking)
        return Suspect(what, finding, " and ".join(cures), Change(values), " and ".join(words))

    def _malloc_share(self) -> float:
        def places(side: Observed) -> list[str]:
            return [
                KERNEL,
                *(side.libraries[r].path for r in (MALLOC, LIBC) if r in side.libraries),
            ]

        return self._share(places(self.container), places(self.native))

    def _variables(self) -> _Ranked:
        left = [name for name in self.differing_variables() if name not in self.made.variables]
        mallocs = [str(side.libraries.get(MALLOC)) for side in (self.native, self.container)]
        has_other_threads = self.native.busy_threads != self.container.busy_threads
        for what, pattern, rank in (
            (THREADS, variables.THREADS, _SURE if has_other_threads else _LIKELY),
            (MPI, variables.MPI, _SURE if self._transport() else _LIKELY),
            (
                MALLOC,
                variables.MALLOC + "|LD_PRELOAD" * (mallocs[0] != mallocs[1]),
                max(_LIKELY, _SURE * self._malloc_share()),
            ),
            ("variables", ".*", _LIKELY / 2),
        ):
            if names := [name for name in left if re.fullmatch(pattern, name)]:
                left = [name for name in left if name not in names]
                yield rank, self.as_native(what, names)

    def _cpus_and_threads(self, is_launched: bool) -> _Ranked:
        ours, theirs = self.native, self.container
        finding = (
            f"the container has {_threads_in_words(theirs)}, native {_threads_in_words(ours)}."
        )
        if list(ours.cpus) != list(theirs.cpus) and not is_launched:
            change, cure = Change(cpus=list(ours.cpus)), "start the program with taskset"
            yield _LIKELY, Suspect("CPUs", finding, cure, change, "native's CPUs")
        if ours.busy_threads != theirs.busy_threads and not is_launched:
            change = Change(dict.fromkeys(_THREAD_COUNTS, str(ours.busy_threads)))
            cure = f"set the number of threads to {ours.busy_threads}"
            yield (
                _POSSIBLE,
                Suspect(THREADS, finding, cure, change, f"{ours.busy_threads} thread(s)"),
            )

    def suspects(self, is_launched: bool) -> list[Suspect]:
        found = (*self._libraries(), *self._builds(), *self._variables())
        ranked = sorted((*found, *self._cpus_and_threads(is_launched)), key=lambda each: -each[0])
        return [suspect for _, suspect in ranked]
