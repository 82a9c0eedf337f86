"""The map follows its settings, keeps the work, and leads to the lab."""

import re
from threading import Event

import numpy as np
import pandas as pd
from report_reader import cells_of, too_wide
from scipy.spatial.distance import pdist, squareform

from somlab import read_table
from somlab.errors import quiet
from somlab.workbench import app
from somlab.workbench.work import Work

MARKUP = "<img src=x id=injected>"


def findings(user):
    return user.text("#findings")


def test_settings_names_and_selection_survive_undo_back_and_reload(mapper):
    page, first = mapper.page, findings(mapper)
    assert "3 by 6" not in first
    mapper.type("Rows", "3").choose("Scaling", "Presence")
    page.focus("#clusters")
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    mapper.settle().type("Name of cluster 2", MARKUP).click(f"2 {MARKUP}")
    assert mapper.work["options"] == {
        "shape": "3x6",
        "scaling": "presence",
        "clusters": 2,
        "cluster_names": ["", MARKUP],
    }
    assert "3 by 6" in (last := findings(mapper))
    assert MARKUP in last
    said = mapper.text("#said")
    chosen = page.locator("#sample-table tbody tr:visible").count()
    assert f"{chosen} samples" in said
    assert page.locator("#ordinations svg").first.locator("circle.chosen").count() == chosen

    page.reload()
    assert (findings(mapper.settle()), mapper.text("#said")) == (last, said)
    assert page.locator("#injected").count() == 0
    assert not re.search(r"--[a-z]", page.text_content("#views > div"))
    assert MARKUP not in findings(mapper.click("Undo"))
    page.go_back()
    assert findings(mapper.settle()) == last
    page.click("#tree", position={"x": 20, "y": 2})  # above the root
    assert (mapper.settle().text("#cluster-count"), mapper.work["options"].get("cluster_names")) == ("1", None)
    assert "names were taken off" in mapper.text("#notice")


def test_a_slow_answer_is_cancelled_and_never_replaces_a_newer_one(mapper, monkeypatch):
    usual, first = app.ANSWERS["map"], findings(mapper)
    released, abandoned, finished = Event(), Event(), Event()

    def slowly(asking):
        if "shape" not in asking.work.options:
            return usual(asking)
        asking.watcher.progress("Dawdling", 1, 4)
        if asking.watcher.cancel.wait(30):
            abandoned.set()
        released.wait(30)
        asking.send({"answer": {"html": "stale"}})
        finished.set()
        return {}

    monkeypatch.setitem(app.ANSWERS, "map", slowly)
    mapper.button("Compare sizes").click()
    mapper.page.get_by_text("Dawdling…").wait_for()
    assert mapper.page.get_attribute("#status progress", "value") == "0.25"
    assert "Cancelled" in mapper.click("Cancel").text("#map-step .trouble")
    assert abandoned.wait(30)
    mapper.button("Run it again").click()
    mapper.click("Undo")
    released.set()
    assert finished.wait(30)
    assert findings(mapper.settle()) == first
    assert mapper.page.locator("#map-step :is(.stale, .trouble):visible").count() == 0


def test_a_refused_setting_is_explained_and_undone(mapper):
    trouble = mapper.type("Rare species", "500").text("#map-step .trouble p")
    assert "500" in trouble
    assert "--" not in trouble
    assert mapper.click("Undo the last change").work["options"] == {}


def test_watching_it_learn_ends_on_the_map_and_leads_back_to_this_tabs_work(mapper, workbench, tables):
    first = findings(mapper).replace("Cluster 1 (", "Cluster 1 (Wet; ")
    mapper.page.get_by_label("Name of cluster 1").fill("Wet")  # it is taken as the button is pressed
    mapper.button("Watch it learn").click()
    mapper.page.get_by_text("Your map, as it learnt: survey.csv").wait_for()
    mapper.page.click("#outcome summary")
    mapper.page.get_by_text("The run ends on the units of your map").wait_for()
    workbench[1].latest = Work()  # as another tab would leave it
    mapper.page.get_by_role("link", name="Back to the workbench").click()
    mapper.page.wait_for_url(mapper.address)
    assert findings(mapper.settle()) == first
    assert mapper.click("Undo").work["options"] == {}
    assert "names were taken off" in mapper.click("Redo").give(tables / "survey.csv").text("#notice")


def test_a_label_or_the_species_are_predicted_and_so_are_new_samples(mapper, tables):
    habitats = pd.read_csv(tables / "next-sites.csv")["habitat"].tolist()
    assert "commonest class" in findings(mapper.choose("Predict", "habitat"))
    mapper.page.wait_for_selector("img[data-figure=prediction][src]")  # it was brought into sight
    mapper.click("New samples").give(tables / "next-year.csv", "fresh")
    predicted = [row[1] for row in cells_of(mapper.page, "#placed-table")[-6:]]
    assert set(predicted) <= set(pd.read_csv(tables / "sites.csv")["habitat"])
    assert np.mean(np.equal(predicted, habitats)) >= 0.5

    assert "from the environment" in findings(mapper.click("Map").choose("Predict", "All the species"))
    mapper.click("New samples").give(tables / "next-sites.csv", "fresh")
    shares = np.array([row[-8:] for row in cells_of(mapper.page, "#placed-table")[-6:]], float)
    assert ((shares.sum(axis=1) > 0.5) & (shares.sum(axis=1) < 1.01)).all()
    assert mapper.page.get_attribute("#place-figures img", "alt") == "The new samples on the map"


def test_distances_are_mapped_without_the_settings_of_variables(user, tables, tmp_path):
    with quiet():
        counts = read_table(tables / "survey.csv")
    pd.DataFrame(squareform(pdist(counts, "braycurtis")), counts.index, counts.index).to_csv(tmp_path / "bray.csv")
    user.give(tmp_path / "bray.csv").click("See the map")
    assert "24 samples" in findings(user)
    assert not user.page.is_visible("#of-variables")
    assert user.button("Watch it learn").is_disabled()
    assert "24 samples" in user.click("New samples").text("#place-about")


def test_every_step_fits_a_phone_and_the_dark_scheme_is_kept(mapper):
    page, paper = mapper.page, "getComputedStyle(document.body).backgroundColor"
    page.set_viewport_size({"width": 360, "height": 700})
    for step in ("Map", "Table", "New samples"):
        mapper.click(step)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, too_wide(page)
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
    page.get_by_label("Dark colours").click()
    page.reload()
    assert mapper.settle().page.evaluate(paper) == "rgb(24, 29, 36)"
