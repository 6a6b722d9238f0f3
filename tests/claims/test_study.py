"""From a study's YAML to its claims, and from those to the files that a reader opens."""

import csv

import pytest

from claims.planted import Planted
from tare.base.errors import TareError
from tare.claims.outcomes import claim_tables
from tare.present.claims import claims_html, write_claims, write_claims_by_site
from tare.study.claim_spec import CLAIM_FILES, CLAIMS_BY_SITE_FILES, Claim, Claims, Part
from tare.study.load import load_plan

CLAIM = {"claim": "Ours is fast.", "form": "bound", "cases": ["solver"], "under": "2%"}
TEXT = "<b>50% & $x_1$ {more}"


@pytest.fixture
def read(project, monkeypatch):
    monkeypatch.chdir(project.root)

    def claims_of(**keys):
        claim = {key: value for key, value in {**CLAIM, **keys}.items() if value is not None}
        case = {"benchmark": "stream", "name": "solver", "threads": [1, 4]}
        project.study(case, runtimes=["apptainer", "podman-crun"], claims={"mine": claim})
        return load_plan({}).claims

    return claims_of


def test_parts_inherit_the_claims_keys(read):
    (claim,) = read(parts=[{"runtimes": ["apptainer"]}, {"under": "5 %", "paper": "-3%"}]).all
    found = [(part.runtimes, part.under, part.paper) for part in claim.parts]
    assert found == [(["apptainer"], 2, []), ((), 5, [-3])]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"cases": ["solevr"]}, "'solevr' is none of the study's cases"),
        ({"cases": None}, "it names no case"),
        ({"runtimes": ["docker"]}, "'docker' is none of the runtimes"),
        ({"runtimes": ["native"]}, "native has no overhead"),
        ({"under": 2}, "with its unit"),
        ({"under": None}, "the form bound needs"),
        ({"over": "3%"}, "nothing is both"),
        ({"paper": ["3 ms"]}, "in % and ms"),
        ({"between": ["threads=1", "threads=8"]}, "'solver threads=8' is none"),
        ({"form": "cause", "under": None, "factor": "seccomp"}, "has no arms"),
    ],
)
def test_a_bad_claim_is_refused_with_its_line(read, keys, words):
    with pytest.raises(TareError, match=r"line \d+, claims\.mine") as refusal:
        read(**keys)
    assert words in str(refusal.value)


def test_a_claim_may_name_either_of_two_cases_that_do_the_same_work(project, monkeypatch):
    monkeypatch.chdir(project.root)
    cases = [{"benchmark": "stream", "name": name} for name in ("bandwidth", "solver")]
    project.study(*cases, claims={"mine": CLAIM})
    assert ("solver", "control") in load_plan({}).claims.planned


def tables_for(overhead):
    part = Part("bound", ["c"], under=2.0, unit="%", paper=[1.0])
    claims = Claims([Claim("C2", TEXT, [part]), Claim("C10", "", [part])])
    return claim_tables(claims, *Planted().add("c", "a", overhead).tables())


def test_a_claims_text_stays_text_in_every_file(tmp_path):
    write_claims(*tables_for(0), tmp_path)
    assert all((tmp_path / name).stat().st_size for name in CLAIM_FILES)
    assert r"50\% \& \$x\_1\$ \{more\}" in (tmp_path / "paper/claims.tex").read_text()
    assert "&lt;b&gt;50% &amp; $x_1$" in claims_html(tmp_path)


def test_sites_stand_side_by_side_under_each_claim(tmp_path):
    write_claims_by_site({"emmy": tables_for(0)[0], "cloud": tables_for(9)[0]}, tmp_path)
    table, *for_paper = (tmp_path / name for name in CLAIMS_BY_SITE_FILES)
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    sites = [("emmy", "holds"), ("cloud", "does-not-hold")]
    expected = [(name, *site) for name in ("C2", "C10") for site in sites]
    assert [(row["id"], row["site"], row["outcome"]) for row in rows] == expected
    assert all(file.read_text().count("does-not-hold") == 2 for file in for_paper)
