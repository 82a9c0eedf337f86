"""A map of gridded fields, back on its grid."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from somlab.data.fields.layout import Layout
from somlab.errors import SomlabError, missing_extra


def layout_of(som: Any) -> Layout:
    check_is_fitted(som)
    som._check_fitted_state()
    if "layout" not in som.metadata_:
        raise SomlabError("This map was trained on a table, so it has no grid: fit it to an xarray field.")
    try:
        layout = Layout.restored(som.metadata_["layout"])
    except ModuleNotFoundError:
        raise missing_extra("A map of fields needs xarray", "xarray") from None
    som._require("The grid in metadata_", layout.width == som.n_features_in_)
    return layout


def field_patterns(som: Any) -> Any:
    """A DataArray with the dimension `unit` in the place of time, or a Dataset if the map was trained on one."""
    layout, units = layout_of(som), np.arange(len(som.codebook_))
    import xarray as xr

    values = som.scaler_.inverse_transform(som.codebook_)
    if values.shape[1] != layout.width:
        raise SomlabError(f"{som.scaler_.name} cannot be undone, so the units have no grid: use another scaling.")
    row, col = np.divmod(units, som.shape_[1])
    patterns = []
    for variable, columns in zip(layout.variables, layout.split(values), strict=True):
        pattern = variable.on_grid(columns, "unit").assign_coords(unit=units, row=("unit", row), col=("unit", col))
        if layout.cycle:
            quantity = pattern.attrs.pop("standard_name", pattern.name or "field")
            pattern.attrs["long_name"] = f"{pattern.attrs.get('long_name', quantity)} anomaly"
        if not som.scaler_.restores_units:
            pattern.attrs["units"] = som.scaler_.units
        patterns.append(pattern)
    return xr.Dataset({each.name: each for each in patterns}) if layout.of_dataset else patterns[0]
