"""Each right answer, worked out again from nothing but what the visitor is shown."""

import numpy as np
import pytest

from somlab.lab.quiz.questions import questions


def length(vector):
    return np.linalg.norm(vector, axis=-1)


def shown(question):
    [frame] = question["run"]["frames"]
    [state], events = frame["before"].values(), frame["events"]
    for event in events[: question["shown"] + 1]:
        state = next(iter(event.changes.values()), state)
    return state, events[0].x, events[-1].rate, question["run"]["data"], events[0].sample


def expected(number, question):
    state, x, rate, data, sample = shown(question)
    weights = state.weights
    by_distance, w = length(weights[:, -2:] - x).argsort(), weights[0, -2:]
    if number == 7:
        worst = state.errors.argmax()
        neighbours = [int(sum(edge) - worst) for edge in state.edges if worst in edge]
        return (weights[worst] + weights[max(neighbours, key=state.errors.__getitem__)]) / 2
    if number == 9:
        correction = data.classes[sample] * x
        assert (w @ x > 0) != (data.classes[sample] > 0)
        return ["Anticlockwise" if w[0] * correction[1] > w[1] * correction[0] else "Clockwise"]
    return [
        lambda: [str(by_distance[0])],
        lambda: w + rate * (x - w),
        lambda: [str((weights @ x).argmax())],
        lambda: (w + rate * x) / length(w + rate * x),
        lambda: ["The sample's" if rate * length(x) > length(w) else "Its own old one"],
        lambda: [str(unit) for unit in range(len(weights)) if abs(unit - by_distance[0]) == 1],
        lambda: [str(by_distance[1])],
        None,
        lambda: ["+1" if w @ x > 0 else "-1"],
    ][number]()


@pytest.mark.parametrize("seed", [0, 1, 2, 2**40])
def test_the_right_answers_follow_from_the_rules(seed):
    for number, question in enumerate(questions(seed)):
        right = [answer for answer in question["answers"] if answer.right]
        if question["kind"] == "point":
            assert [answer.point.tolist() for answer in right] == [pytest.approx(expected(number, question))]
        else:
            assert [answer.label for answer in right] == expected(number, question)
        assert question["shown"] < question["revealing"]
        assert len(right) < len(question["answers"])


def test_another_seed_asks_about_other_runs():
    first, second = ([shown(question)[1].tolist() for question in questions(seed)] for seed in (0, 1))
    assert first != second
