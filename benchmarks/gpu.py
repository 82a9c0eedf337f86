"""Ten batch epochs and the default fit on a GPU, against fastersom's best setting: python benchmarks/gpu.py"""

from functools import partial
from importlib.metadata import version

import numpy as np
import torch
from workloads import fastersom_batch, median_seconds, mixture, photograph_patches, sampled_start, somlab_batch

from somlab import SOM

WORKLOADS = [(20_000_000, 32, 10), (10_000_000, 32, 50), (2_000_000, 16, 200), (1_000_000, 784, 30)]
# Rows, the side of a patch, and the side of the map.
PATCHES = [
    (100_000, 3, 20),
    (540_000, 3, 20),
    (2_000_000, 3, 10),
    (10_800_000, 3, 10),
    (5_400_000, 3, 50),
    (2_200_000, 2, 120),
    (1_000_000, 12, 30),
]
HELD_OUT = 100_000
PEER_SETTINGS = [{}, {"fused": False}, {"deterministic": True}]


def milliseconds(train, *arguments, repeats=5, **params):
    def job():
        model = train(*arguments, device="cuda", **params)
        torch.cuda.synchronize()
        return model

    seconds, model = median_seconds(job, repeats)
    return 1000 * seconds, model


def quickest_setting(rows, start, side):
    return min(
        PEER_SETTINGS, key=lambda setting: milliseconds(fastersom_batch, rows, start, side, repeats=1, **setting)[0]
    )


def as_somlab(peer_map, side):
    weights = torch.as_tensor(peer_map.weights_).cpu().numpy()
    return SOM.from_codebook(weights, (side, side), grid="rect", device="cuda")


def default_fit(rows, side, **params):
    return SOM((side, side), **params).fit(rows)


def patches(n_rows, side):
    """The photograph has too few patches, so some are drawn again and again, with noise of one grey level."""
    source = torch.Generator("cuda").manual_seed(0)
    distinct = torch.tensor(photograph_patches(min(1_000_000, 50_000_000 // (3 * side**2)), side), device="cuda")
    rows = distinct[torch.randint(len(distinct), (n_rows,), generator=source, device="cuda")]
    return rows.add_(torch.rand(rows.shape, generator=source, device="cuda"), alpha=1 / 255)


def on_patches():
    print("| rows x features, map | fastersom ms | ten epochs ms | ratio | default ms | ratio | held-out error |")
    print("|---|---|---|---|---|---|---|")
    for n_rows, patch_side, side in PATCHES:
        rows, held_out = patches(n_rows + HELD_OUT, patch_side).split([n_rows, HELD_OUT])
        start = sampled_start(rows, side).cpu().numpy()
        theirs, their_map = milliseconds(fastersom_batch, rows, start, side, **quickest_setting(rows, start, side))
        ten_epochs = milliseconds(somlab_batch, rows, start, side)[0]
        default, our_map = milliseconds(default_fit, rows, side)
        errors = our_map.quantization_error(held_out) / as_somlab(their_map, side).quantization_error(held_out)
        times = (f"{ours:.1f} | {theirs / ours:.1f}" for ours in (ten_epochs, default))
        print(f"| {n_rows:,} x {rows.shape[1]}, {side} x {side}", f"{theirs:.1f}", *times, f"{errors:.3f} |", sep=" | ")


def on_clusters():
    print("| rows x features, map | data on | somlab ms | fastersom ms | ratio | error, ours / theirs |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for seed, (n_rows, n_features, side) in enumerate(WORKLOADS):
        on_device = mixture(n_rows, n_features, seed, "cuda")
        start = sampled_start(on_device, side).cpu().numpy()
        setting = quickest_setting(on_device, start, side)
        for place, rows in (("GPU", on_device), ("host", on_device.cpu().numpy())):
            theirs, their_map = milliseconds(fastersom_batch, rows, start, side, **setting)
            ours, our_map = milliseconds(somlab_batch, rows, start, side)
            errors = our_map.quantization_error(on_device) / as_somlab(their_map, side).quantization_error(on_device)
            name = f"{n_rows:,} x {n_features}, {side} x {side}"
            print(
                f"| {name} | {place} | {ours:.0f} | {theirs:.0f} {setting or ''} | {theirs / ours:.1f} | {errors:.4f} |"
            )
            ratios.append(theirs / ours)
    print(
        "Geometric means: on the GPU {:.1f}, from the host {:.1f}".format(
            *np.exp(np.log(ratios).reshape(-1, 2).mean(0))
        )
    )


def other_jobs():
    """Our own times for what the table above leaves out, as ratios to the plain Euclidean fit."""
    rows, side = mixture(3_000_001, 37, 9, "cuda").abs(), 23
    start = sampled_start(rows, side).cpu().numpy()
    gappy = rows.masked_fill(torch.rand_like(rows) < 0.1, torch.nan)
    plain, som = milliseconds(somlab_batch, rows, start, side)
    print(f"3,000,001 x 37, 23 x 23: {plain:.0f} ms")
    jobs = {metric: (rows, {"metric": metric}) for metric in ("manhattan", "braycurtis", "cosine")}
    jobs |= {"10% NaN": (gappy, {}), "cosine, 10% NaN": (gappy, {"metric": "cosine"}), "float64": (rows.double(), {})}
    jobs |= {"hex, bubble": (rows, {"grid": "hex", "neighborhood": "bubble"})}
    jobs |= {"auto": (rows, {"algorithm": "auto", "epochs": None, "init": "auto"})}
    for name, (data, params) in jobs.items():
        print(f"{name}: {milliseconds(somlab_batch, data, start, side, repeats=1, **params)[0] / plain:.2f}")
    for method in (som.predict, som.quantization_error, som.topographic_error):
        print(f"{method.__name__}: {1000 * median_seconds(partial(method, rows))[0] / plain:.2f}")


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), *(f"{name} {version(name)}" for name in ("torch", "triton", "fastersom")))
    on_patches()
    on_clusters()
    other_jobs()
