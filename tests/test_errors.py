import json

import pytest

from somlab.errors import missing_extra

GIT = {"url": "file:///code/somlab", "vcs_info": {"vcs": "git", "commit_id": "0a1b"}}


@pytest.mark.parametrize(
    ("origin", "line"),
    [
        ({"url": "file:///a%20b/somlab.whl", "archive_info": {}}, '"somlab[fcs] @ file:///a%20b/somlab.whl"'),
        ({"url": "file:///code/somlab", "dir_info": {}}, '"somlab[fcs] @ file:///code/somlab"'),
        (GIT, '"somlab[fcs] @ git+file:///code/somlab@0a1b"'),
        ({"url": "file:///code/somlab", "dir_info": {"editable": True}}, """".[fcs]" in somlab's folder"""),
        ({}, """".[fcs]" in somlab's folder"""),
    ],
)
def test_an_extra_is_installed_from_where_somlab_came(origin, line, tmp_path, monkeypatch):
    record = tmp_path / "somlab-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: somlab\nVersion: 1\n")
    (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    assert str(missing_extra("FlowIO is needed", "fcs")) == f"FlowIO is needed: run pip install {line}."
