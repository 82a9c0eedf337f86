"""A table of the visitor's own."""

import numpy as np
import pytest
from lab_driver import Visitor

LAKES = b"site;depth;<b>pH</b>;width;kind\na;10;6,5;3;lake\nb;20;7,5;;pond\nc;30;8,5;1;lake\nd;50;;2;pond\n"


def load(visitor, content, name="mine.csv"):
    visitor.page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": content})


def named(visitor):
    """The columns that the pickers show, which must be those that the picture's axes are named for."""
    picked = [visitor.page.text_content(f"#{picker} option:checked") for picker in ("across", "up")]
    assert visitor.page.is_visible("#columns")
    assert visitor.lab("lab.stage.player.reel.run.data.features") == [f"{name} (rescaled)" for name in picked]
    return picked


def test_two_columns_become_the_samples_and_the_pickers_always_name_those_drawn(visitor):
    load(visitor.open("lesson=four-regions"), LAKES)
    visitor.sees("rows-used", "Left out for lack of a value: 1.")
    assert visitor.samples().tolist() == [[-0.9, -0.9], [0, 0], [0.9, 0.9]]
    assert visitor.page.locator("#up option").all_text_contents() == ["depth", "<b>pH</b>", "width"]
    visitor.page.select_option("#up", label="width")
    visitor.settle()
    assert visitor.samples().tolist() == [[-0.9, 0.9], [0, -0.9], [0.9, 0]]
    visitor.reload()
    assert named(visitor) == ["depth", "width"]
    load(visitor, b"name,a\nx,1\ny,2\n")
    visitor.sees("reading", "two columns of numbers")
    assert named(visitor) == ["depth", "width"]
    visitor.page.go_back()
    visitor.settle()
    assert named(visitor) == ["depth", "<b>pH</b>"]
    visitor.choose("network", "perceptron")
    assert named(visitor) == ["depth", "<b>pH</b>"]
    assert visitor.lab("lab.stage.player.reel.run.data.classes") == [-1, 1, -1]


def test_a_csv_gives_a_perceptron_its_classes(visitor):
    load(visitor.open("lesson=xor"), b"x,y\n0.5,1.5\n2.5,3.5\n1.5,0.5\n")
    visitor.sees("notice-text", "exactly two values")
    load(visitor, b"x,y,kind\n0.5,1.5,lake\n2.5,3.5,pond\n1.5,0.5,lake\n")
    visitor.sees("rows-used", "Class +1 is “pond”")
    assert visitor.lab("lab.stage.player.reel.run.data.classes") == [-1, 1, -1]


def test_years_are_a_header_a_total_is_no_sample_and_a_doubt_is_asked_with_buttons(visitor):
    load(visitor.open("lesson=hcl-intro"), b"Country,2019,2020\nA,1.5,2\nB,3,4.5\nC,5,1\nTotal,9.5,7.5\n")
    visitor.sees("rows-used", "Total")
    assert (named(visitor), len(visitor.samples())) == (["2019", "2020"], 3)
    load(visitor, b"site,a,b\nw,0.5,7\nx,1.5,1.2.3\ny,2.5,9.5\nz,3,1\n", "flawed.csv")
    visitor.sees("reading", "1.2.3")
    assert "--" not in visitor.text("reading")
    visitor.page.click("#reading >> text=as missing")
    visitor.sees("rows-used", "flawed.csv: 3 rows")
    assert visitor.page.is_hidden("#reading")


def test_a_large_table_stays_out_of_the_address_but_a_reload_and_a_copied_link_have_it(visitor, browser):
    rows = np.random.default_rng(0).random((2500, 2)).round(4)
    load(visitor.open("lesson=hcl-intro"), "\n".join(["a,b", *(f"{a},{b}" for a, b in rows)]).encode())
    visitor.sees("rows-used", "2500 rows")
    visitor.take("draw")
    visitor.click((0, 0.95))
    visitor.reload()
    assert len(visitor.page.url) < 300
    assert (len(visitor.samples()), named(visitor)) == (2501, ["a", "b"])
    with browser.new_page() as elsewhere:
        other = Visitor(elsewhere, visitor.address)
        assert "Copy link" in other.open(visitor.page.url.split("#")[1]).text("notice-text")
        assert other.open(visitor.lab("lab.link").split("#")[1]).samples() == pytest.approx(visitor.samples())
