"""Questions on the perceptron. Each gives None for an iteration that would make a dull or unfair one."""

from somlab.lab.events import Phase
from somlab.lab.quiz.question import Answer, Iteration, Question
from somlab.lab.wording import degrees_between


def which_output(step: Iteration) -> Question | None:
    numbers = step.phases[Phase.COMPARE].numbers
    if numbers["output"] == numbers["target"] or not 15 < abs(numbers["angle"] - 90) < 60:
        return None
    why = (
        f"The angle between w and x is {numbers['angle']:.0f}°, so the sum is {numbers['sum']:.2f} and the output "
        f"{numbers['output']:+.0f}. The sample's class has no say in the output."
    )
    answers = [Answer(f"{sign:+}", sign == numbers["output"], why) for sign in (1, -1)]
    text = "A perceptron without a bias. What is its output for the sample in the ring?"
    return Question(text, "choice", Phase.PICK, Phase.SIGN, answers)


def which_way(step: Iteration) -> Question | None:
    old, new = (state.weights[0, 1:] for state in (step.before, step.after))
    if Phase.TURN not in step.phases or not 15 < degrees_between(old, new) < 75:
        return None
    way = "Anticlockwise" if old[0] * new[1] > old[1] * new[0] else "Clockwise"
    added = step.phases[Phase.COMPARE].numbers["target"] > 0
    rule = (
        f"The sample is {'added to w, which turns towards' if added else 'taken from w, which turns away from'} it, "
        f"{way.lower()} by {degrees_between(old, new):.0f}°. The line stays at right angles to w."
    )
    answers = [Answer(label, label == way, rule) for label in ("Clockwise", "Anticlockwise")]
    answers.append(
        Answer("Not at all", False, f"The output is not the sample's class, so there is a correction. {rule}")
    )
    text = "Blue dots are class +1 and orange squares are class -1. Which way does the line turn?"
    return Question(text, "choice", Phase.SIGN, Phase.TURN, answers)
