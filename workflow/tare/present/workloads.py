"""Kinds of work. Cases are averaged, and spoken of together, only within one."""

import pandas as pd

from tare.analysis.results import READING_KEY, Results
from tare.analysis.summary import summary_table
from tare.present import phrases, selection
from tare.present.phrases import Row

_WORKLOADS = {
    "Applications": ("gromacs", "lsdyna", "calculix", "lammps", "python", "pytorch"),
    "Computation": ("hpcc", "hpcc_node", "hpl", "dgemm", "sysbench", "openssl", "sevenzip"),
    "Memory bandwidth": ("stream",),
    "GPU": ("gpu",),
    "Communication": ("osu", "mpibench", "sockperf"),
    "Storage": ("fio", "ior", "mdtest", "iozone", "sqlite", "fileserver"),
    "Servers": ("apache", "nginx", "redis", "postgres"),
    "System calls": ("syscalls", "osrates"),
    "Start-up": ("startup", "lifecycle", "imports", "pipeline"),
    "Pulling an image": ("deploy",),
}
_PYTORCH_TESTS = {"import": "Start-up", "loader": "Storage", "allreduce": "Communication"}


def workload_of(row: Row) -> str:
    """A case whose work Tare does not know, such as a user's command, is a kind of its own."""
    if row["benchmark"] == "sysbench":
        for prefix, kind in (("fileio", "Storage"), ("memory", "Memory bandwidth")):
            if row["metric"].startswith(prefix):
                return kind
    if row["benchmark"] == "syscalls" and selection.coordinates(row).get("work") == "compute":
        return "Computation"
    if row["benchmark"] == "pytorch":
        return _PYTORCH_TESTS.get(selection.coordinates(row).get("test", ""), "Applications")
    kinds = (kind for kind, names in _WORKLOADS.items() if row["benchmark"] in names)
    return next(kinds, phrases.case_title(row, with_site=False))


def is_known(work: str) -> bool:
    return work in _WORKLOADS


def with_work(rows: pd.DataFrame) -> pd.DataFrame:
    """With the column `work`. An unmeasured row has no metric, so it follows its case."""
    leads = rows.sort_values("metric", ascending=False).drop_duplicates(["benchmark", "case"])
    kinds = {(row["benchmark"], row["case"]): workload_of(row) for row in leads.to_dict("records")}
    return rows.assign(
        work=[kinds[key] for key in zip(rows["benchmark"], rows["case"], strict=True)]
    )


def mean_overheads(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """Each runtime's geometric mean over these rows of the overhead table."""
    readings = rows[READING_KEY].drop_duplicates().merge(results.measurements)
    return summary_table(readings.assign(primary=True), rows.assign(primary=True))


def means_by_work(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    kinds = selection.split(with_work(rows[rows["scale"] == "ratio"]), ["work"])
    means = [mean_overheads(results, kind).assign(work=kind["work"].iloc[0]) for kind in kinds]
    empty = mean_overheads(results, rows.head(0)).assign(work="")
    return pd.concat([each for each in means if len(each)] or [empty], ignore_index=True)
