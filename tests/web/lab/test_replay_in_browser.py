"""The lab inside another application, playing that one's map."""

import numpy as np
import pandas as pd
import pytest
from lab_driver import Visitor, running_server
from starlette.applications import Starlette
from starlette.routing import Mount

from somlab import SOM
from somlab.lab.replay import Replays
from somlab.lab.server.app import lab_app


def test_a_mounted_lab_plays_a_wide_table_with_gaps_to_the_fitted_map(still_page):
    table = pd.DataFrame(np.random.default_rng(0).random((25, 40))).add_prefix("<b>").rename(index="site {}".format)
    table.iloc[:, 0] = table.iloc[:, 0].mask(table.iloc[:, 0] > 0.5)
    som, replays = SOM(scaling="standardize").fit(table), Replays()
    fragment = replays.add(som, table, "<i>mine</i>.csv")
    with running_server(Starlette(routes=[Mount("/secret/lab", lab_app(replays))])) as address:
        visitor = Visitor(still_page, f"{address}secret/lab/").open(fragment[1:])
        assert visitor.text("title").endswith("<i>mine</i>.csv")
        assert still_page.is_hidden("#settings")
        visitor.press(*["ArrowRight"] * 2)
        visitor.sees("caption", "The sample “site ")
        visitor.press("End")
        visitor.sees("phase", "After iteration")
        visitor.sees("verdict", "ends on the units of your map")
        shown = visitor.lab("lab.stage.moment(lab.stage.player).states.kohonen.weights")
        assert np.array(shown) == pytest.approx(som.codebook_, abs=1e-5)
        assert "no longer open" in visitor.open("lesson=replay&fit=0").text("notice-text")
        still_page.goto("about:blank")  # before its server stops
