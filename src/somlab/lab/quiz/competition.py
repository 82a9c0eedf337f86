"""Questions on competing neurons. Each gives None for an iteration that would make a dull or unfair one."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import pdist

from somlab.compute.compiler import Array
from somlab.lab.events import Phase
from somlab.lab.quiz.question import Answer, Iteration, Question, held
from somlab.lab.wording import number, vector

_APART = 0.2  # between any two answers, so that a click cannot be meant for both


def _apart(*points: Array) -> bool:
    return bool(pdist(np.vstack(points)).min() > _APART)


def _neurons(step: Iteration, right: list[int], why: Callable[[int], str]) -> list[Answer]:
    return [Answer(str(i), i in right, why(i), point) for i, point in enumerate(step.before.weights)]


def _point(
    text: str, shown: Phase, revealing: Phase, right: tuple[Array, str], *wrong: tuple[Array, str]
) -> Question | None:
    place, rule = right
    if not _apart(place, *(point for point, _ in wrong)):
        return None
    answers = [Answer("", True, rule, place), *(Answer("", False, f"{why} {rule}", point) for point, why in wrong)]
    return Question(text, "point", shown, revealing, answers, 0.6 * _APART, rule)


def nearest_wins(step: Iteration) -> Question | None:
    distances = held(step.phases[Phase.WINNER].scores)
    winner, second = distances.argsort()[:2]
    if not _apart(step.before.weights, step.x) or not 1.2 < distances[second] / distances[winner] < 1.6:
        return None
    rule = f"Neuron {winner} is nearest to the sample, at a distance of {distances[winner]:.2f}."
    answers = _neurons(
        step, [winner], lambda i: rule if i == winner else f"Neuron {i} is {distances[i]:.2f} away. {rule}"
    )
    text = "Hard competitive learning. The ring marks the sample. Click the winner."
    return Question(text, "neuron", Phase.PICK, Phase.WINNER, answers)


def where_it_lands(step: Iteration) -> Question | None:
    move = step.phases[Phase.MOVE]
    old, new, rate = move.vectors["old"], move.vectors["new"], move.rate or 0
    return _point(
        f"The rate is c = {number(rate)}. Where will the winner land? Click the spot.",
        Phase.WINNER,
        Phase.MOVE,
        (new, f"The winner moves {rate:.0%} of the way to the sample, to {vector(new)}."),
        (step.x, "It would reach the sample only with a rate of 1."),
        (old, "It would stay only with a rate of 0."),
        (old + step.x - new, "The rate is the share of the way that is covered, not the share that is left."),
    )


def best_aligned_wins(step: Iteration) -> Question | None:
    weights, products = step.before.weights, held(step.phases[Phase.WINNER].scores)
    second, winner = products.argsort()[-2:]
    nearest = np.linalg.norm(weights - step.x, axis=1).argmin()
    if not _apart(weights, step.x) or nearest == winner or products[winner] - products[second] < 0.15:
        return None
    rule = f"Neuron {winner} has the greatest dot product with the sample, {products[winner]:.2f}: length counts too."

    def why(i: int) -> str:
        slip = "is the nearest, but its dot product is only" if i == nearest else "has a dot product of"
        return rule if i == winner else f"Neuron {i} {slip} {products[i]:.2f}. {rule}"

    text = "The dot-product SOM, before its neurons have been normalised. Click the tip of the winner."
    return Question(text, "neuron", Phase.PICK, Phase.WINNER, _neurons(step, [winner], why))


def where_it_points(step: Iteration) -> Question | None:
    built = step.phases[Phase.NORMALISE].vectors
    return _point(
        "The scaled sample lies at the tip of m. Where will the neuron's tip end up? Click the spot.",
        Phase.SCALE_X,
        Phase.NORMALISE,
        (built["new"], f"The sum m + c x is brought to length 1, so it ends on the circle at {vector(built['new'])}."),
        (built["sum"], "That is the sum before it is normalised."),
        (built["m"], "That is where it was."),
        (step.x / np.linalg.norm(step.x), "That is the sample's own direction, but m counts as well."),
    )


def un_learning(step: Iteration) -> Question | None:
    built = step.phases[Phase.NORMALISE].vectors
    old, added, new = (float(np.linalg.norm(built[name])) for name in ("m", "cx", "new"))
    to_sample, to_old = (built["new"] @ built[name] / new / size for name, size in (("cx", added), ("m", old)))
    if not 0.25 < abs(np.log(added / old)) < 0.8 or abs(to_sample - to_old) < 0.1:
        return None
    why = f"The sum leans towards the longer of its parts: c x has length {added:.2f}, and m has {old:.2f}."
    answers = [
        Answer("The sample's", bool(to_sample > to_old), why),
        Answer("Its own old one", bool(to_sample < to_old), why),
    ]
    text = "To which direction will this neuron end nearer?"
    return Question(text, "choice", Phase.SCALE_X, Phase.MOVE, answers)


def who_follows(step: Iteration) -> Question | None:
    found, pulls = step.phases[Phase.WINNER], held(step.phases[Phase.NEIGHBOURHOOD].pulls)
    winner, second = held(found.scores).argsort()[:2]
    hardest = np.delete(pulls, winner).max()
    right = np.flatnonzero(np.isclose(pulls, hardest)).tolist()
    if not _apart(step.before.weights) or second in right or winner in right:
        return None
    rule = f"The pull depends on the place in the chain, so it is strongest for {' and '.join(map(str, right))}."

    def why(i: int) -> str:
        if i == winner:
            return f"That is the winner itself. {rule}"
        near = "is near the sample, but " if i == second else ""
        return f"Unit {i} {near}gets {pulls[i] / pulls[winner]:.0%} of the winner's pull. {rule}"

    text = (
        "A Kohonen chain has found its best unit. Click another unit, in either pane, that is pulled hardest with it."
    )
    return Question(text, "neuron", Phase.WINNER, Phase.NEIGHBOURHOOD, _neurons(step, right, why))


def who_is_linked(step: Iteration) -> Question | None:
    ranked = step.phases[Phase.RANK]
    distances, ranks = held(ranked.scores), held(ranked.ranks)
    first, second, third = distances.argsort()[:3]
    if (
        not _apart(step.before.weights)
        or min(distances[second] / distances[first], distances[third] / distances[second]) < 1.25
    ):
        return None
    rule = f"The edge joins the two that are nearest to the sample, {first} and {second}."
    answers = _neurons(step, [second], lambda i: f"Neuron {i} has rank {ranks[i]}. {rule}")
    text = "Neural gas will draw or renew one edge, from the winner. Click the neuron at its other end."
    return Question(text, "neuron", Phase.PICK, Phase.LINK, answers)


def where_it_grows(step: Iteration) -> Question | None:
    if Phase.INSERT not in step.phases or len(step.before.weights) < 3:
        return None
    between, linked = step.phases[Phase.INSERT].vectors, next(iter(step.phases[Phase.LINK].changes.values()))
    third, second, worst = np.sort(held(linked.errors))[-3:]
    top_two = linked.weights[held(linked.errors).argsort()[-2:]]
    if second < 1.4 * third or not np.allclose(top_two.mean(axis=0), between["new"]) or worst == second:
        return None
    return _point(
        "Growing neural gas is about to insert a neuron. The purple discs show the errors. Click where it will go.",
        Phase.LINK,
        Phase.INSERT,
        (between["new"], "It goes halfway between the neuron with the most error and that neuron's worst neighbour."),
        (step.x, "The last sample has no say in it."),
        (between["worst"], "That neuron has the most error, but it stays."),
    )
