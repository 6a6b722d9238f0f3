import json
from itertools import product

import pandas as pd
import pytest

from tare.base.figure_spec import FigureSpec
from tare.present.sweeps import along


@pytest.mark.parametrize(
    ("nodes", "ranks_per_node", "panels"),
    [
        ([1], [1, 2], [[1, 2]] * 2),
        ([1, 2], [4], [[4, 8]] * 2),
        ([1, 2], [1, 2], [[1, 2], [2, 4]] * 2),
    ],
)
def test_ranks_form_one_line_whichever_way_they_grow(nodes, ranks_per_node, panels):
    alike = {"site": "s", "benchmark": "b", "runtime": "r", "metric": "m", "unit": "", "point": ""}
    rows = pd.DataFrame(
        alike
        | {"case": f"b nodes={n} ranks_per_node={r} cache={cache}"}
        | {"parameters": json.dumps({"nodes": n, "ranks_per_node": r, "cache": cache})}
        for cache, n, r in product(["cold", "warm"], nodes, ranks_per_node)
    )
    found = along(rows, ["ranks"], FigureSpec(kind="scaling"))
    assert [list(panel["x"]) for panel in found] == panels
