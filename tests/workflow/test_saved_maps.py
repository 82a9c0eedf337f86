from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from somlab import SOM, SomlabError
from somlab.workflow.saved_maps import open_map


def test_a_results_zip_opens_like_its_folder(tmp_path):
    som, path = SOM((1, 2), epochs=1).fit(np.eye(3)), tmp_path / "survey-map.zip"
    som.save(tmp_path / "model.somlab")
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "model.somlab", "survey-map/model.somlab")
    for given in (path, tmp_path):
        np.testing.assert_array_equal(open_map(given).codebook_, som.codebook_)
    for name, words in {"model.somlab": "survey-map.zip is damaged", "table.csv": "not one result"}.items():
        with ZipFile(path, "w") as archive:
            archive.writestr(name, "a,b")
        with pytest.raises(SomlabError, match=words):
            open_map(path)
