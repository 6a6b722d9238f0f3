import pytest

from tare.base.errors import TareError
from tare.machine import NodeSize
from tare.run.slurm.sbatch import sbatch_flags
from tare.study.batches import pack
from tare.study.load import load_plan
from tare.study.requests import check_stated_limits, request_for

HEAD = "runtimes: [control, podman-crun]\ncases:\n"
FIO = HEAD + "  - benchmark: fio\n"
CLEAN = FIO + "    operation: [read, write]\n    size: 5G\n    direct: true\n"


def ids(plan):
    return sorted(block.id for block in plan.blocks)


def test_lists_are_sweeps(plan_of):
    plan = plan_of(FIO + "    size: [1G, 2G]\n    threads: [1, 2, 4]\n", blocks=3)
    assert len(plan.blocks) == 2 * 3 * 2 * 3
    assert plan.comparisons[-1].case.name == "fio size=2G threads=4"


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n\n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.upper(),
        "# Größe\n".encode("cp1252") + CLEAN.encode(),
        CLEAN.replace("5G", "' 5 GiB '").replace("true", "Yes"),
        CLEAN.replace("control,", "native, control, control,"),
        CLEAN + "    fsync: 0\n    files:\n",
    ],
)
def test_a_study_as_people_save_it_gives_the_same_plan(plan_of, saved):
    assert ids(plan_of(saved)) == ids(plan_of(CLEAN))


@pytest.mark.parametrize(
    ("study", "where", "hint"),
    [
        (FIO + "    sise: 1G\n", "line 4, cases[1].sise", "did you mean 'size'"),
        (FIO + "    size: 5 gigs\n", "line 4, cases[1].size", "such as 4k"),
        (FIO + "    size: 1G\n    Size: 2G\n", "line 5", "first given on line 4"),
        (FIO + "    operation: [read, wirte]\n", "operation[2]", "did you mean 'write'"),
        (FIO + "    threads: 0\n", "threads", "from 1"),
        (FIO + "    files: 5\n", "files", "minimum of 100"),
        (FIO + "    files: 1,000\n", "files", "ambiguous"),
        (FIO + "    timeout: 90\n", "timeout", "with its unit"),
        (FIO + "    size: []\n", "size", "empty"),
        (FIO + "    storage: lustre\n", "cases[1]", "`storages`"),
        (FIO + "    smoke: {sise: 1M}\n", "smoke.sise", "did you mean 'size'"),
        (FIO + "    size: 1k\n    block_size: 4k\n", "line 3", "do not fit"),
        (FIO.replace("podman-crun", "podman-cron"), "runtimes[2]", "did you mean 'podman-crun'"),
        (HEAD + "  - benchmark: straem\n", "benchmark", "did you mean 'stream'"),
        (HEAD + "  - benchmark: ior\n", "line 3", "under `programs`"),
        (HEAD + "  - {benchmark: osu, nodes: 3}\n", "line 3", "two ranks"),
        (FIO + "block: 3\n", "line 4, block", "did you mean 'blocks'"),
        (FIO + "\tsize: 1G\n", "line 4", "not tabs"),
        ("runtimes: [control]\n", "", "'cases' is missing"),
        ("- just\n- a list\n", "", "key: value"),
        ("a: &a [*a]\n", "", "aliases"),
        (FIO + '    name: "a\\ud800"\n', "line 4", "half of a character"),
        (FIO + '    name: "a\\0"\n', "line 4", "zero byte"),
        (FIO + "    files: 1e99\n", "line 4", "below 9e18"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_remedy(plan_of, study, where, hint):
    with pytest.raises(TareError) as raised:
        plan_of(study)
    assert raised.value.cause.startswith("config/studies/test.yaml")
    assert where in raised.value.cause
    assert hint in str(raised.value)


@pytest.mark.parametrize(
    "level", ["a{0}: &a{0}\n" + "  <<: *a{1}\n" * 9, "a{0}: &a{0} [" + "*a{1}, " * 9 + "]\n"]
)
def test_aliases_and_merges_that_multiply_are_refused(plan_of, level):
    levels = (level.format(n, n - 1) for n in range(1, 12))
    with pytest.raises(TareError, match="expand without bound"):
        plan_of(f"a0: &a0 {{x: {'y' * 5000}}}\n" + "".join(levels))


def test_the_first_merge_wins_and_own_keys_win_over_it(plan_of):
    merged = "    <<: [{files: 300, size: 1M}, {files: 400}]\n    size: 2M\n"
    assert ids(plan_of(FIO + merged)) == ids(plan_of(FIO + "    files: 300\n    size: 2M\n"))


def test_mistakes_in_the_site_file_and_the_settings(plan_of):
    with pytest.raises(TareError, match=r"(?s)config/site.yaml, line 1, acount.*'account'"):
        plan_of(FIO, "acount: x\n")
    with pytest.raises(TareError, match=r"(?s)--config, blcks.*'blocks'"):
        plan_of(FIO, blcks=3)
    with pytest.raises(TareError, match="--config, site"):
        load_plan({"study": "test", "site": "../elsewhere"})


def test_text_that_looks_like_a_number_stays_as_typed_or_is_refused(plan_of):
    assert plan_of(FIO + "    name: 1.10\n").comparisons[0].case.name == "1.10"
    assert plan_of(FIO, "partition: 2026.10\n").site.partition == "2026.10"
    assert load_plan({"study": "test", "site": "2026.10"}).site.label == "2026.10"
    with pytest.raises(TareError, match=r"(?s)site.*read as the number 2026.1,.*quotes"):
        load_plan({"study": "test", "site": 2026.10})


def test_site_settings_reach_slurm(plan_of):
    site = (
        "account: 007\npartition: big\nqos: high\nconstraint: 'rome&ib'\nreservation: r1\n"
        "exclude: ['n[1-3]', n9]\nsmt: no\n"
    )
    plan = plan_of(FIO, site, scheduler="slurm")
    assert plan.site.label == "cluster"
    request = request_for(plan.comparisons[0].case, NodeSize())
    assert set(sbatch_flags(plan.site, request)) >= {
        "--exclusive",
        "--account=007",
        "--partition=big",
        "--qos=high",
        "--constraint=rome&ib",
        "--reservation=r1",
        "--exclude=n[1-3],n9",
        "--hint=nomultithread",
    }


def test_requests_follow_from_the_case(plan_of):
    plan = plan_of(HEAD + "  - {benchmark: gromacs, atoms: [3000, 3000000], threads: 8}\n")
    small, large = (request_for(c.case, NodeSize()) for c in plan.comparisons[::2])
    assert small.cpus_per_task == 8
    assert large.minutes > 10 * small.minutes
    assert large.memory_mib > 5 * small.memory_mib


def test_a_plan_past_a_limit_is_refused(plan_of):
    axis = str(list(range(100, 1100)))
    with pytest.raises(TareError, match="2000000000 blocks; the limit is 10000"):
        plan_of(FIO + f"    files: {axis}\n    fsync: {axis}\n    threads: {axis}\n")
    with pytest.raises(TareError, match="60 blocks; the limit is 19"):
        plan_of(FIO, "max_jobs: 19\n")
    with pytest.raises(TareError, match="walltime is 60 min"):
        check_stated_limits(plan_of(FIO + "    size: 1T\n", "walltime: 1h\n"), NodeSize())
    small = "storages: {nfs: {path: /nfs, capacity: 500M}}\n"
    with pytest.raises(TareError, match="capacity of 'nfs' is 500 MiB"):
        check_stated_limits(plan_of(FIO + "    storage: nfs\n", small), NodeSize())


def test_smoke_shrinks_sizes_sweeps_and_blocks(plan_of):
    plan = plan_of(FIO + "    size: [5G, 10G]\n    threads: [1, 8, 64]\n", scale="smoke")
    assert {c.case.name for c in plan.comparisons} == {f"fio size=16M threads={n}" for n in (1, 2)}
    assert {c.n_blocks for c in plan.comparisons} == {5}


def test_a_study_that_may_skip_names_what_the_site_must_supply(plan_of):
    plan = plan_of(FIO + "  - benchmark: ior\nskip_unavailable: true\n")
    assert {c.case.name for c in plan.comparisons} == {"fio"}
    assert "'ior' is not supplied" in plan.unsupplied["ior"]


def test_jobs_go_out_block_by_block_with_runtimes_shuffled(plan_of):
    plan = plan_of(FIO)
    blocks = [batch.blocks[0] for batch in pack(plan.blocks, plan.site, NodeSize())]
    assert [block.number for block in blocks] == sorted(block.number for block in blocks)
    assert {block.comparison.runtime.name for block in blocks[::2]} == {"control", "podman-crun"}


class TestIds:
    def test_they_are_those_of_format_1(self, plan_of):
        block = plan_of(CLEAN).comparisons[0].blocks[0]
        assert block.spec == {
            "benchmark": "fio",
            "revision": 1,
            "parameters": {"operation": "read", "size": 5 * 2**30, "direct": True},
            "runtime": {"name": "control"},
            "block": 1,
        }
        assert (
            str(block.record) == "results/raw/local/fio-af5215d2/control/001-d520d5ee7b04ca27.json"
        )

    def test_paths_margins_accounts_and_limits_stay_out(self, plan_of):
        study = FIO + "    storage: nfs\n"
        before = plan_of(study, "storages: {nfs: /a}\n")
        after = plan_of(
            study + "    name: mine\n    timeout: 1h\n    memory: 9G\nmargin: 5%\n",
            "storages: {nfs: /b}\naccount: x\nwalltime: 9h\nstage: /local\n",
        )
        assert ids(before) == ids(after)

    def test_a_parameter_added_later_at_its_default_stays_out(self, plan_of, monkeypatch):
        before = plan_of(FIO)
        benchmark = type(before.comparisons[0].case.benchmark)
        known, added = ids(before), {"depth": {"type": "integer", "default": 1}}
        monkeypatch.setattr(benchmark, "parameters", {**benchmark.parameters, **added})
        assert ids(plan_of(FIO)) == ids(plan_of(FIO + "    depth: 1\n")) == known

    def test_parameters_flags_storage_and_revision_are_in(self, plan_of, monkeypatch):
        def podman_id(study=FIO, site=None):
            return plan_of(study, site).comparisons[1].blocks[0].id

        seen = [
            podman_id(),
            podman_id(FIO + "    size: 2G\n"),
            podman_id(FIO + "    threads: 2\n"),
            podman_id(site="runtime_flags: {podman-crun: --privileged}\n"),
            podman_id(FIO + "    storage: nfs\n", "storages: {nfs: /a}\n"),
        ]
        monkeypatch.setattr(type(plan_of(FIO).comparisons[0].case.benchmark), "revision", 2)
        assert len({*seen, podman_id()}) == 6

    def test_a_share_of_memory_is_kept_as_the_user_meant_it(self, plan_of):
        plan = plan_of(HEAD + "  - {benchmark: hpcc, memory_share: 50%}\n")
        assert plan.comparisons[0].spec["parameters"] == {"memory_share": 50.0}
