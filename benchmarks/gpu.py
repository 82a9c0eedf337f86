"""Ten batch epochs and the labels on a GPU, against fastersom's best setting: python benchmarks/gpu.py"""

from functools import partial
from importlib.metadata import version

import numpy as np
import torch
from workloads import fastersom_batch, median_seconds, mixture, sampled_start, somlab_batch

from somlab import SOM

WORKLOADS = [(20_000_000, 32, 10), (10_000_000, 32, 50), (2_000_000, 16, 200), (1_000_000, 784, 30)]
PEER_SETTINGS = [{}, {"fused": False}, {"deterministic": True}]


def milliseconds(train, *arguments, repeats=3, **params):
    def job():
        model = train(*arguments, device="cuda", **params)
        torch.cuda.synchronize()
        return model

    seconds, model = median_seconds(job, repeats)
    return 1000 * seconds, model


def main():
    print(torch.cuda.get_device_name(), *(f"{name} {version(name)}" for name in ("torch", "triton", "fastersom")))
    print("| rows x features, map | data on | somlab ms | fastersom ms | ratio | error, ours / theirs |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for seed, (n_rows, n_features, side) in enumerate(WORKLOADS):
        on_device = mixture(n_rows, n_features, seed, "cuda")
        start = sampled_start(on_device, side).cpu().numpy()
        peer = partial(milliseconds, fastersom_batch)
        setting = min(PEER_SETTINGS, key=lambda setting: peer(on_device, start, side, repeats=1, **setting)[0])
        for place, rows in (("GPU", on_device), ("host", on_device.cpu().numpy())):
            theirs, their_map = peer(rows, start, side, **setting)
            ours, our_map = milliseconds(somlab_batch, rows, start, side)
            their_map = SOM.from_codebook(
                torch.as_tensor(their_map.weights_).cpu().numpy(), (side, side), device="cuda"
            )
            errors = our_map.quantization_error(on_device) / their_map.quantization_error(on_device)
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
    main()
    other_jobs()
