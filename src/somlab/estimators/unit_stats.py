from typing import Any


def unit_statistics(network: Any, X: Any, values: Any, statistic: Any, **matching: Any) -> Any:
    raise NotImplementedError
