"""The other networks' rules, written naively in float64 from their definitions."""

import numpy as np
from scipy.spatial.distance import pdist


def falling(first, last, count):
    return [first * (last / first) ** (step / (count - 1)) for step in range(count)]


def hard(samples, start, first_rate=1.0):
    units, total = np.array(start, float), len(samples)
    for t, x in enumerate(samples, start=1):
        winner = np.nansum((units - x) ** 2, axis=1).argmin()
        units[winner] += first_rate * (total - t) / (total - 1) * np.nan_to_num(x - units[winner])
    return units


def dot(samples, start, first_rate=1.5):
    units, total = np.array(start, float), len(samples)
    for t, x in enumerate(np.nan_to_num(samples), start=1):
        winner = (units @ x).argmax()
        summed = units[winner] + first_rate * (total - t) / (total - 1) * x
        units[winner] = summed / np.linalg.norm(summed)
    return units


def _relink(ages, winner, second, max_age):
    aged = {edge: age + (winner in edge) for edge, age in ages.items()} | {frozenset((winner, second)): 0}
    return {edge: age for edge, age in aged.items() if age <= max_age}


def neural_gas(samples, start, max_age=50):
    units, ages, total = np.array(start, float), {}, len(samples)
    for x, rate, reach in zip(samples, falling(0.5, 0.005, total), falling(len(units) / 2, 0.01, total), strict=True):
        order = np.argsort(np.nansum((units - x) ** 2, axis=1), kind="stable")
        for rank, unit in enumerate(order):
            units[unit] += rate * np.exp(-rank / reach) * np.nan_to_num(x - units[unit])
        ages = _relink(ages, order[0], order[1], max_age)
    return units, {tuple(sorted(edge)): age for edge, age in ages.items()}


def growing_gas(samples, start, most, max_age=50, insert_every=100):
    """Units keep their names for life. Returns them by name, the edges, and how many were removed."""
    units, ages = dict(enumerate(np.array(start, float))), {}
    errors, born = dict.fromkeys(units, 0.0), len(units)

    def neighbours(unit):
        return [other for other in units if frozenset((unit, other)) in ages]

    for t, x in enumerate(samples, start=1):
        squares = {name: ((unit - x) ** 2).sum() for name, unit in units.items()}
        winner, second = sorted(units, key=squares.get)[:2]
        errors[winner] += squares[winner]
        for unit, rate in [(winner, 0.2), *((other, 0.006) for other in neighbours(winner))]:
            units[unit] = units[unit] + rate * (x - units[unit])
        ages = _relink(ages, winner, second, max_age)
        units = {name: unit for name, unit in units.items() if neighbours(name)}
        if t % insert_every == 0 and len(units) < most:
            worst = max(units, key=errors.get)
            other = max(neighbours(worst), key=errors.get)
            del ages[frozenset((worst, other))]
            units[born] = (units[worst] + units[other]) / 2
            for end in (worst, other):
                errors[end] *= 0.5
                ages[frozenset((end, born))] = 0
            errors[born], born = errors[worst], born + 1
        errors = {name: error * 0.995 for name, error in errors.items()}
    return units, ages, born - len(units)


def glvq(samples, classes, start, unit_classes):
    """Steps down the numerical gradient of the cost, scaled as `core.lvq` says."""
    units, total = np.array(start, float), len(samples)

    def squares(units, x, label):
        each = np.nanmean((units - x) ** 2, axis=1)
        return each[unit_classes == label].min(), each[unit_classes != label].min()

    def cost(units, x, label, steepness):
        near, rival = squares(units, x, label)
        return 1 / (1 + np.exp(-steepness * (near - rival) / (near + rival)))

    for x, label, rate, steepness in zip(
        samples, classes, np.linspace(0.1, 0, total), falling(5, 20, total), strict=True
    ):
        nudges = 1e-6 * np.eye(units.size).reshape(-1, *units.shape)
        rises = [
            cost(units + nudge, x, label, steepness) - cost(units - nudge, x, label, steepness) for nudge in nudges
        ]
        both = sum(squares(units, x, label)) * np.isfinite(x).sum()
        units -= rate * both / steepness * np.reshape(rises, units.shape) / 2e-6
    return units


def perceptron(rows, signs, start, epochs, batch=False, bias=True):
    """Every (b, w) that is held, in turn."""
    held = [np.array(start, float)]
    for _ in range(epochs):
        corrections = []
        for row, sign in zip(rows, signs, strict=True):
            extended = np.append(float(bias), row)
            output = 1 if held[-1] @ extended > 0 else -1
            if output != sign:
                corrections.append(-output * extended)
                if not batch:
                    held.append(held[-1] + corrections[-1])
        if not corrections:
            break
        if batch:
            held.append(held[-1] + sum(corrections))
    return held


def sammon_stress(distances, places):
    """`distances` is condensed, as from `pdist`."""
    apart = distances > 0
    return ((distances - pdist(places))[apart] ** 2 / distances[apart]).sum() / distances.sum()
