"""A steel bar that hits a rigid wall end first (Taylor's test), in mm, tonnes and seconds."""

from collections.abc import Iterator
from itertools import product

_WIDTH = 10.0
_ASPECT = 4
_SPEED = 50_000
# CalculiX's stable time step for this steel, per mm of an element's edge.
_STEP_PER_MM = 9.2e-8
_CORNERS = [(x, y, z) for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]


def element_count(across: int) -> int:
    return _ASPECT * across**3


def mesh(across: int) -> Iterator[str]:
    """Lines for cubes with one integration point, `across` of them over the bar's width."""
    side, along = across + 1, _ASPECT * across

    def node(x: int, y: int, z: int) -> int:
        return 1 + x + side * (y + side * z)

    yield "*NODE,NSET=NALL"
    for z, y, x in product(range(along + 1), range(side), range(side)):
        yield f"{node(x, y, z)}," + ",".join(f"{at * _WIDTH / across:.8g}" for at in (x, y, z))
    yield "*ELEMENT,TYPE=C3D8R,ELSET=BAR"
    for number, (z, y, x) in enumerate(product(range(along), range(across), range(across)), 1):
        yield f"{number}," + ",".join(str(node(x + a, y + b, z + c)) for a, b, c in _CORNERS)
    last = node(across, across, along)
    yield f"*NSET,NSET=FRONT,GENERATE\n1,{side**2}"
    yield f"*NSET,NSET=MOVING,GENERATE\n{side**2 + 1},{last}"
    yield f"*NSET,NSET=TAIL\n{last}"


def job(across: int, steps: int, mesh_file: str) -> str:
    step = _STEP_PER_MM * _WIDTH / across
    return f"""\
*INCLUDE,INPUT={mesh_file}
*MATERIAL,NAME=STEEL
*ELASTIC
210000,0.3
*DENSITY
7.85e-9
*PLASTIC
400,0
1400,1
*SOLID SECTION,ELSET=BAR,MATERIAL=STEEL
*BOUNDARY
FRONT,3,3
*INITIAL CONDITIONS,TYPE=VELOCITY
MOVING,3,{-_SPEED}
*STEP,NLGEOM,INC=100000000
*DYNAMIC,EXPLICIT
{step:.6e},{steps * step:.6e}
*NODE PRINT,NSET=TAIL,FREQUENCY=100000000
U
*END STEP
"""
