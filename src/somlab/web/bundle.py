"""Putting modules and data inside one HTML file. A browser refuses to import modules from file://."""

import json
import re
from base64 import b64encode
from importlib.resources import files

_IMPORT = re.compile(r'^(?:import|export|\})[^"\n]*"somlab/([^"]+)";', re.MULTILINE)


def source(name: str) -> str:
    """The text of a file in this folder, such as "report.css"."""
    return files("somlab.web").joinpath(name).read_text(encoding="utf-8")


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def module_scripts(entry: str) -> str:
    """Script elements that run the module `entry`, with all that it imports as "somlab/NAME.js"."""
    imports, wanted = {}, [entry]
    for name in wanted:
        text = source(name)
        imports[f"somlab/{name}"] = data_url("text/javascript;charset=utf-8", text.encode())
        wanted += [other for other in _IMPORT.findall(text) if other not in wanted]
    import_map = json.dumps({"imports": imports})
    return f'<script type="importmap">{import_map}</script>\n<script type="module">import "somlab/{entry}";</script>'
