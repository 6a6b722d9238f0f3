import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from present.sample_results import AWKWARD, TEN, sample_results
from support.project import need_programs
from tare.base.figure_spec import FigureSpec
from tare.flags import FLAGS
from tare.present.about import About
from tare.present.figures import write_figure
from tare.present.report.page import write_report

pytestmark = pytest.mark.slow

SCRIPT = "</title><script>document.title = 'ran'</script>"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    need_programs("chromium")
    folder, results = tmp_path_factory.mktemp("report"), sample_results(TEN)
    rows = results.overhead.copy()
    gap = (rows.case == "startup") & (rows.runtime == "docker")
    rows.loc[gap, ["n_planned", "n_failed", "flags", "note"]] = [32, 2, "missing-blocks", SCRIPT]
    rows.loc[rows.runtime == "podman-runc", ["flags", "scale"]] = ["emulated", "descriptive"]
    results = replace(results, overhead=rows)
    spec = FigureSpec("values", cases=["startup"], caption=f'" onload="{SCRIPT}')
    write_figure(results, spec, folder / "figures/one")
    write_report(results, About("test", "x86", SCRIPT, figures=["one"]), folder)
    alone = shutil.move(folder / "report.html", tmp_path_factory.mktemp("elsewhere"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = browser.new_page(offline=True), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.goto(f"file://{alone}")
        yield page
        assert problems == []


def test_it_starts_with_a_picture_and_advice_from_the_verdicts(page):
    runtimes = page.locator("#picture thead th").all_inner_texts()
    assert runtimes == [name for name in TEN if name not in ("control", "podman-runc")]
    cells = page.locator("#picture tr", has_text="Applications").locator("td").all()
    words = dict(zip(runtimes, (cell.get_attribute("class") for cell in cells), strict=True))
    assert [words[name] for name in ("apptainer", "namespaces", "docker")] == [
        *("equivalent", "slower", "inconclusive")
    ]
    advice = page.locator("#advice p", has_text="Applications").inner_text()
    assert "Use apptainer: at most 2% slower" in advice and "Not known yet for" in advice
    assert "apptainer-sandbox: Apptainer, from an unpacked folder" in page.inner_text("#runtimes")
    assert "no measure of overhead: podman-runc" in page.inner_text("#answer")


def test_the_picture_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 844})
    last = page.locator("#picture td").last.bounding_box()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1280, "height": 720})
    assert last["x"] + last["width"] <= 390 and last["y"] + last["height"] <= 844


def test_noise_flags_gaps_and_figures_follow(page):
    assert "The control (native against itself) is off by" in page.inner_text("#noise")
    assert all(part in page.inner_text("#flag-missing-blocks") for part in FLAGS["missing-blocks"])
    cells = page.locator("#gaps td").all_inner_texts()
    assert cells == ["startup", "docker", "30", "32", "2", SCRIPT]
    assert page.locator("figure img").evaluate("image => image.naturalWidth") > 600


def test_text_stays_text(page):
    assert page.title() == "Container overhead: test on x86"
    assert page.locator("script").count() == 1 and page.locator("i, [onload]").count() == 0
    assert AWKWARD in page.inner_text("#cases")


def test_the_table_filters_and_sorts_by_number(page):
    def column(number):
        return page.locator(f"#rows tbody tr:visible td:nth-child({number})").all_inner_texts()

    page.fill("#filter", "stream threads=1")
    heading = page.get_by_role("button", name="Overhead")
    heading.click()
    rising = [float(text[:-1].replace("\N{MINUS SIGN}", "-")) for text in column(7)[:-1]]
    assert rising == sorted(rising) and len(rising) == 9
    heading.click()
    assert column(7)[0] == f"{rising[-1]:+.1f}%"
    assert (column(7)[-1], column(10)[-1]) == ("", "emulated")
    page.fill("#filter", "image_size")
    assert column(1) == []
    page.check("#every")
    assert len(column(1)) == 30
