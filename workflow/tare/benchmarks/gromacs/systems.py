"""Makes md.tpr: a box of water, a protein in water, or the user's own system."""

from collections.abc import Callable
from pathlib import Path

from tare.base.errors import TareError

Gmx = Callable[..., str]

RUN_INPUT = "md.tpr"
PROTEIN_ATOMS = 37000

_ATOMS_PER_CUBIC_NM = 100.0
_WATER_TOPOLOGY = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
_FORCES = "coulombtype = PME\nrcoulomb = 0.9\nrvdw = 0.9\n"
_MINIMISATION = "integrator = steep\nnsteps = 100\nemtol = 1000\n"
_DYNAMICS = """\
integrator = md
dt = 0.002
nsteps = 1000
constraints = h-bonds
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
ld-seed = 1
gen-vel = yes
gen-temp = 300
gen-seed = 1
"""


def _compile(gmx: Gmx, settings: str, structure: str, target: str) -> None:
    Path("run.mdp").write_text(settings)
    gmx("grompp", "-f", "run.mdp", "-c", structure, "-p", "topol.top", "-o", target)


def make_water(gmx: Gmx, atoms: int) -> None:
    edge = f"{(atoms / _ATOMS_PER_CUBIC_NM) ** (1 / 3):.3f}"
    Path("topol.top").write_text(_WATER_TOPOLOGY)
    gmx("solvate", "-cs", "spc216.gro", "-box", edge, edge, edge, "-p", "topol.top", "-o", "w.gro")
    _compile(gmx, _DYNAMICS + _FORCES, "w.gro", RUN_INPUT)


def make_protein(gmx: Gmx, structure: Path) -> None:
    """Without its ligand and crystal water, solvated, neutralised and minimised."""
    lines = structure.read_text().splitlines()
    # This old entry has its name and a line number where the element's symbol belongs today.
    kept = [line[:66] for line in lines if line.startswith(("ATOM", "TER"))]
    Path("protein.pdb").write_text("\n".join(kept) + "\n")
    gmx("pdb2gmx", "-f", "protein.pdb", "-o", "p.gro", "-ff", "amber99sb-ildn", "-water", "tip3p")
    gmx("editconf", "-f", "p.gro", "-o", "box.gro", "-bt", "dodecahedron", "-d", "1.0")
    gmx("solvate", "-cp", "box.gro", "-cs", "spc216.gro", "-p", "topol.top", "-o", "wet.gro")
    _compile(gmx, _MINIMISATION, "wet.gro", "ions.tpr")
    ions = ("-s", "ions.tpr", "-p", "topol.top", "-o", "ions.gro", "-neutral", "-seed", "1")
    gmx("genion", *ions, answer="SOL")
    _compile(gmx, _MINIMISATION + _FORCES, "ions.gro", "em.tpr")
    gmx("mdrun", "-deffnm", "em", "-ntomp", "1", "-reprod", one_rank=True)
    _compile(gmx, _DYNAMICS + _FORCES, "em.gro", RUN_INPUT)


def _only(*patterns: str) -> str:
    files = sorted(str(file) for pattern in patterns for file in Path().glob(pattern))
    files = [file for file in files if file != "mdout.mdp"]
    if len(files) != 1:
        raise TareError(
            f"the input holds {len(files)} files like {patterns[0]}: {', '.join(files)}.",
            "give a .tpr, or a folder with one .tpr, or with one each of .mdp, .top and .gro.",
        )
    return files[0]


def make_own(gmx: Gmx) -> None:
    if list(Path().glob("*.tpr")):
        Path(_only("*.tpr")).replace(RUN_INPUT)
        return
    structure = _only("*.gro") if list(Path().glob("*.gro")) else _only("*.pdb", "*.g96")
    files = ["-f", _only("*.mdp"), "-c", structure, "-r", structure, "-p", _only("*.top")]
    index = ["-n", _only("*.ndx")] if list(Path().glob("*.ndx")) else []
    # Published benchmark sets use settings that newer versions warn about.
    gmx("grompp", *files, *index, "-o", RUN_INPUT, "-maxwarn", "5")
