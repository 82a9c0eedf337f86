"""The report, in Chromium, from file://."""

import matplotlib
import numpy as np
import pytest
from report_reader import PHONE, cells_of, open_report, plane_means, too_wide

from somlab import SOM, analyze
from somlab.figures.export import write_figures
from somlab.report.page import render_report
from somlab.tables.demo import simulated_meadows

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")

MARKUP = "</script><b id=injected>x"
PICTURES = "[...document.querySelectorAll('canvas:not(details:not([open]) *)')].map((canvas) => canvas.toDataURL())"
NOTE_BOLD_TEXT = """window.written = [];
const canvas = CanvasRenderingContext2D.prototype, write = canvas.fillText;
canvas.fillText = function (text, ...place) {
    if (this.font.startsWith("bold")) written.push(text);
    write.call(this, text, ...place);
};"""


@pytest.fixture(scope="module")
def analysis():
    table, env = simulated_meadows(40, 12)
    table = table.rename(columns={table.columns[0]: MARKUP}, index={"S40": MARKUP, "S39": "S0", "S38": "Rivière Ø"})
    table = table.rename(index={"S01": "8", "S02": "18"})
    table.loc["8"] = 0
    env = env.set_axis(table.index).replace("fen", MARKUP).rename(columns={"slope": MARKUP * 2})
    env = env.assign(colour=["red", "S0"] * 20, latitude=np.linspace(47.21, 47.29, 40))
    env.iloc[10:14, env.columns.get_loc(MARKUP * 2)] = np.nan
    return analyze(SOM((4, 5), scaling="hellinger").fit(table), table, env, 4, shuffles=39)


@pytest.fixture(scope="module")
def address(analysis, tmp_path_factory):
    matplotlib.use("agg")
    path = tmp_path_factory.mktemp("report") / "report.html"
    pictures = write_figures(analysis, path.parent, [], greyscale=False)
    path.write_text(render_report(analysis, MARKUP, pictures, [MARKUP], MARKUP), encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def report(page, address):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    yield open_report(page, address)
    assert {url for url in requests if not url.startswith("data:")} == {address}


def place_of(report, analysis, unit):
    """Where a unit's centre is on the map of samples."""
    box = report.locator("#samples-map canvas").bounding_box()
    x, y = (analysis.som.positions_[unit] + 0.6) * box["width"] / 5.66
    return {"x": x, "y": y}


def shown_samples(report, rows="tr:visible"):
    return report.locator(f"#sample-table tbody {rows} td:first-child").all_inner_texts()


def assert_planes_show_the_mean(report, analysis, chosen):
    """To three figures, in the table's own units."""
    expected = analysis.table.join(analysis.labels[analysis.overlays.columns])[chosen].mean()
    shown = {name: float(mean or "nan") for name, mean in plane_means(report).items()}
    assert shown == pytest.approx(expected.to_dict(), rel=5e-3, nan_ok=True)


def test_it_reads_from_the_findings_to_the_command_and_names_stay_text(report):
    headings = report.locator("h2").all_inner_texts()
    assert (headings[0], headings[1], headings[-1]) == ("What was found", "The map", "Methods")
    assert report.eval_on_selector_all("nav a", "links => links.map((link) => link.hash.slice(1))") == [
        heading.get_attribute("id") for heading in report.locator("h2").all()[1:]
    ]
    assert "Hellinger-transformed" in report.inner_text("blockquote")
    assert report.inner_text("h1") == report.inner_text("#command") == MARKUP
    assert report.locator("#injected").count() == 0
    report.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(set(report.evaluate(PICTURES))) == 2 + 12 + 4 + 2
    assert report.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


def test_the_summary_and_the_quality_section_give_one_verdict_and_lead_with_held_out_errors(report):
    assert report.inner_text("#verdict") in report.inner_text("#findings")
    assert "held-out" in report.inner_text("#findings li:nth-child(2)")
    assert report.inner_text("#quality-table th:nth-child(2)") == "Held out"


def test_hovering_a_unit_lights_every_plane_and_its_samples(report, analysis):
    unit, before = analysis.samples.loc["S05", "unit"], report.evaluate(PICTURES)
    report.hover("#samples-map canvas", position=place_of(report, analysis, unit))
    assert report.inner_text("#readout").startswith(f"Unit {unit} (row {unit // 5}, column {unit % 5})")
    assert shown_samples(report, "tr.lit") == analysis.samples.query("unit == @unit").index.tolist()
    assert not set(before) & set(report.evaluate(PICTURES))
    assert_planes_show_the_mean(report, analysis, analysis.samples["unit"] == unit)
    report.hover("h1")
    assert report.evaluate(PICTURES) == before


def test_shift_click_adds_units_and_escape_lets_go(report, analysis):
    units = np.flatnonzero(analysis.units["hits"])[[0, -1]]
    for unit in units:
        report.click("#samples-map canvas", position=place_of(report, analysis, unit), modifiers=["Shift"])
    assert shown_samples(report) == analysis.samples.index[analysis.samples["unit"].isin(units)].tolist()
    report.hover("h1")
    assert_planes_show_the_mean(report, analysis, analysis.samples["unit"].isin(units))
    report.keyboard.press("Escape")
    assert len(shown_samples(report)) == 40


def test_a_cluster_lights_its_samples_and_indicators(report, analysis):
    report.click("button[data-cluster='2']")
    assert shown_samples(report) == analysis.samples.query("cluster == 2").index.tolist()
    lit = report.locator("#indicator-table tr.lit td:first-child").all_inner_texts()
    assert set(lit) == set(analysis.indicators.query("cluster == 2").index) != set()


def test_a_clusters_means_are_those_of_the_tables_wherever_the_pointer_strays(report, analysis):
    report.click("button[data-cluster='2']")
    report.hover("#samples-map canvas", position=place_of(report, analysis, analysis.clusters.of_units.argmin()))
    assert_planes_show_the_mean(report, analysis, analysis.samples["cluster"] == 2)
    means = plane_means(report)
    in_tables = {row[0]: row[4] for row in cells_of(report, "#indicator-table") if row[1] == "2"}
    in_tables |= {row[0]: row[5] for row in cells_of(report, "#environment-table") if row[0] in analysis.overlays}
    assert len(in_tables) > 4
    assert report.inner_text("[data-plane='0'] .scale").endswith("%")  # the shades are shares, and the means are not
    summaries = report.locator(".differences").first.locator("tbody").all()
    assert means["latitude"] + " ± " in summaries[-1].locator("tr").nth(1).text_content()
    assert {name: means[name] for name in in_tables} == in_tables
    assert float(means["latitude"]) == pytest.approx(analysis.environment.at["latitude", "cluster_2"], abs=1e-3)


def test_search_prefers_a_whole_name_ignores_accents_and_says_what_it_searched(report, analysis):
    for query, found in [("s0", ["S0"]), (" RIVIERE o", ["Rivière Ø"]), ("ivié", ["Rivière Ø"]), ("8", ["8"])]:
        report.fill("#search", query)
        assert shown_samples(report) == found
    assert report.inner_text("#readout") == "Sample 8 is empty or all missing, and so not on the map."
    assert set(plane_means(report).values()) == {""}
    report.fill("#search", "injected")
    assert shown_samples(report) == [MARKUP]
    assert report.locator("#injected").count() == 0
    report.fill("#search", "nowhere")
    assert "not among the names of 40 samples or the classes of " in report.inner_text("#readout")


def test_a_class_selects_its_own_samples_and_the_counts_and_pies_follow(report, analysis):
    colour, placed = analysis.labels["colour"], analysis.samples["unit"] >= 0
    habitats, pies = analysis.labels["habitat"][placed], report.locator("[data-grouping='1'] canvas")

    def assert_counts_follow(chosen):
        shown = {row[0]: int(row[2]) for row in cells_of(report, "[data-grouping='1']")}
        assert shown == chosen.groupby(habitats).sum().to_dict()

    plain = pies.evaluate("(canvas) => canvas.toDataURL()")
    report.fill("#search", "RED")
    assert shown_samples(report) == colour.index[colour == "red"].tolist()
    assert "Sample 8 is empty" in report.inner_text("#readout")
    assert_planes_show_the_mean(report, analysis, placed & (colour == "red"))
    assert_counts_follow(colour == "red")
    report.click("button[data-cluster='3']")
    assert_counts_follow(analysis.samples["cluster"] == 3)
    assert pies.evaluate("(canvas) => canvas.toDataURL()") != plain

    report.click("[data-grouping='2'] summary")
    report.wait_for_function("""document.querySelector("[data-grouping='2'] canvas")
        .getContext("2d").getImageData(600, 400, 1, 1).data[3] > 0""")  # pies are painted as they unfold

    report.fill("#search", "S0")  # a sample and a class
    report.click("#readout button:text-is('colour: S0')")
    assert shown_samples(report) == colour.index[colour == "S0"].tolist()
    report.locator("[data-grouping='1'] button").last.press("Enter")
    assert_counts_follow(habitats == habitats.max())


def test_clicking_a_samples_row_lights_its_unit_and_hides_no_row(report, analysis):
    unit = analysis.samples.loc["S05", "unit"]
    report.click("#sample-table td:text-is('S05')")
    assert report.inner_text("#readout").startswith(f"Unit {unit} ")
    assert shown_samples(report) == analysis.samples.index.tolist()
    report.click("#sample-table td:text-is('S05')")
    assert shown_samples(report, "tr.lit") == []


def test_a_plane_is_enlarged_and_shrunk_and_the_large_maps_number_their_clusters(page, address):
    page.add_init_script(NOTE_BOLD_TEXT)
    report = open_report(page, address)
    assert set(report.evaluate("written")) == {"1", "2", "3", "4"}
    plane = report.locator("[data-plane='5']")
    small = plane.locator("canvas").bounding_box()["width"]
    plane.locator("button").press("Enter")
    assert plane.locator("canvas").bounding_box()["width"] > 3 * small
    assert plane.locator("canvas").evaluate("(canvas) => canvas.getContext('2d').getImageData(600, 400, 1, 1).data[3]")
    plane.locator("button").click()
    assert plane.locator("canvas").bounding_box()["width"] == small


def test_the_choice_survives_a_reload_back_and_printing_which_opens_every_fold(report, address):
    report.fill("#search", "riviere")
    report.click("nav a[href='#samples']")
    report.reload()
    report.wait_for_selector("[data-ready]")
    assert (report.input_value("#search"), shown_samples(report)) == ("riviere", ["Rivière Ø"])
    report.goto("data:text/html,")
    report.go_back()
    report.wait_for_selector("[data-ready]")
    folded = report.locator("details:not([open])")
    assert (before := folded.count()) > 0
    report.evaluate("for (const _ of [1, 2]) dispatchEvent(new Event('beforeprint'))")
    assert (folded.count(), len(shown_samples(report))) == (0, 40)
    report.evaluate("dispatchEvent(new Event('afterprint'))")
    assert (folded.count(), shown_samples(report)) == (before, ["Rivière Ø"])


def test_the_arrow_keys_walk_the_map(report):
    report.focus("#umatrix-map canvas")
    for key in ("ArrowRight", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"):  # the edges stop it
        report.keyboard.press(key)
    assert report.inner_text("#readout").startswith("Unit 6 (row 1, column 1)")


def test_planes_out_of_sight_are_painted_soon_after_and_before_printing(page, tmp_path):
    table = simulated_meadows(20, 120)[0] + 1
    analysis = analyze(SOM((3, 3), algorithm="batch").fit(table), table, n_clusters=1)
    (tmp_path / "report.html").write_text(render_report(analysis, "", {}, [], ""), encoding="utf-8")
    open_report(page, (tmp_path / "report.html").as_uri())
    last = "[...document.querySelectorAll('canvas')].at(-1)"
    page.wait_for_function(f"{last}.getContext('2d').getImageData(130, 100, 1, 1).data[3] === 255")
    plain = page.evaluate(f"{last}.toDataURL()")
    page.focus("#samples-map canvas")
    page.keyboard.press("ArrowRight")
    page.wait_for_function(f"(plain) => {last}.toDataURL() !== plain", arg=plain)
    assert page.evaluate(f"dispatchEvent(new Event('beforeprint')), {last}.toDataURL()") == plain


def test_it_fits_a_phone_and_prints_its_tables_whole(report):
    report.set_viewport_size(PHONE)
    assert too_wide(report) == []
    report.emulate_media(media="print")
    assert not report.is_visible("#search")
    assert report.evaluate(
        "[...document.querySelectorAll('.scroll')].every((box) => box.scrollHeight <= box.clientHeight + 1)"
    )


def test_the_ordinations_follow_the_choice_and_a_box_dragged_about_dots_makes_one(report, analysis):
    plot = report.locator("#ordinations svg").first
    report.click("button[data-cluster='2']")
    assert plot.locator(".chosen").count() == (analysis.samples["cluster"] == 2).sum()
    report.click("#clear")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    report.mouse.move(box["x"] + 2, box["y"] + 2)
    report.mouse.down()
    report.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 2)
    report.mouse.up()
    first_axis = analysis.classical.ordination("pca").scores.iloc[:, 0]
    assert shown_samples(report) == list(first_axis.index[first_axis < (first_axis.min() + first_axis.max()) / 2])
