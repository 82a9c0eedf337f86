from typing import Any


def field_patterns(som: Any) -> Any:
    raise NotImplementedError
