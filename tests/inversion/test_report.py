import shutil

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from pavinv.datasets import load_model, read_measurements
from pavinv.inversion import backcalculate
from pavinv.scripts.benchmarks import synthetic

NAMES = ["=1+1", "<b>bold</b>", "<script>document.title='run'</script>", "$x^$"]


@pytest.fixture(scope="module")
def result():
    model = synthetic.road("dynamic")
    drops = synthetic.survey(model, synthetic.ordinary_cases(model, 12)).drop(columns="station_m")
    drops = drops.assign(station=NAMES * 3, latitude=52 + np.arange(12) / 1e4, longitude=4.3)
    drops.loc[:3, "d900_um"] = 0
    return backcalculate(load_model(synthetic.road_keys("dynamic")), read_measurements(drops))


def test_the_report_works_offline_in_a_browser_and_shows_users_text_as_text(result, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    result.write_report(report := tmp_path / "report.html")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser).new_page(
            viewport={"width": 420, "height": 800}
        )
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert page.title() == "Back-calculation"
        headings = set(page.locator("h2").all_inner_texts())
        assert {
            "Summary",
            "Estimates",
            "Fit",
            "Route",
            "Uniform sections",
            "Assumptions",
        } <= headings
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) >= 4
        assert min(widths) > 500
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        assert set(NAMES) <= set(page.locator("td").all_inner_texts())
        assert "sensors.noise.absolute: 2 µm (default)" in page.locator("li").all_inner_texts()
        page.get_by_role("link", name="Assumptions").click()
        assert page.evaluate("scrollY") > 1000


def test_the_workbook_keeps_text_as_text_and_can_be_in_us_units(result, tmp_path):
    result.write_table(tmp_path / "results.xlsx", us=True)
    book = CalamineWorkbook.from_path(tmp_path / "results.xlsx")
    assert book.sheet_names == ["results", "stations", "sections", "assumptions"]
    header, first, *_ = book.get_sheet_by_name("results", load_merged_cells=False).to_python()
    row = dict(zip(header, first, strict=True))
    assert row["station"] == "=1+1"
    assert row["base_modulus_ksi"] == pytest.approx(
        0.145038 * result.table["base_modulus_mpa"][0], rel=1e-5
    )
