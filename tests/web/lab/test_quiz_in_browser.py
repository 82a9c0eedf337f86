"""The quiz, both served and exported."""

import pytest
from lab_driver import PHONE

from somlab.lab.quiz.questions import questions


@pytest.fixture(scope="module")
def asked():
    return questions(0)


def give(visitor, question, right):
    visitor.sees("question", question["text"])
    given = next(answer for answer in question["answers"] if answer.right == right)
    if given.point is None:
        visitor.page.locator("#choices").get_by_text(given.label, exact=True).click()
    else:
        visitor.click(given.point)
    return given


@pytest.mark.parametrize(("who", "right"), [("visitor", True), ("reader", False)])
def test_the_quiz_grades_explains_and_starts_afresh_and_all_of_it_fits_a_phone(request, asked, who, right):
    anyone = request.getfixturevalue(who)
    anyone.page.set_viewport_size(PHONE)
    anyone.open("page=quiz")
    for question in asked:
        anyone.sees("question", question["text"])
        assert anyone.in_sight("question", "picture", "next-question"), question["text"]
        given = give(anyone, question, right)
        assert anyone.text("feedback") == f"{'Right.' if right else 'Not quite.'} {given.why}"
        assert anyone.in_sight("feedback", "next-question")
        anyone.sees("caption", question["run"]["frames"][0]["events"][question["revealing"]].caption)
        anyone.press(*["ArrowRight"] * 6)
        score = anyone.text("score")
        anyone.use("#next-question")
    assert score == anyone.text("title") == f"{len(asked) * right} right of {len(asked)}"
    anyone.use("#next-question")
    assert anyone.texts("title", "feedback", "score") == ["Question 1 of 10", "", ""]


def test_a_question_is_answered_once_and_the_score_outlasts_a_reload_and_a_theory_page(visitor, asked):
    give(visitor.open("page=quiz"), asked[0], False)
    visitor.use("#next-question")
    give(visitor, asked[1], True)
    visitor.use("#next-question")
    visitor.use("text=Skip >> visible=true >> nth=-1")
    visitor.reload()
    visitor.use("#course >> text=Theory: competitive")
    visitor.use("#course >> text=Quiz")
    assert visitor.texts("title", "score") == ["Question 4 of 10", "1 right of 3, 1 skipped"]
    give(visitor.open("page=quiz&question=1"), asked[0], True)
    assert visitor.text("feedback").startswith("Not quite.")
    assert visitor.open("page=quiz&question=11&projector=true").text("title") == "1 right of 10"
    assert visitor.page.is_hidden("#caption")
    assert visitor.page.locator("#result b").all_text_contents() == ["Wrong", "Right", *["Skipped"] * 8]


def test_a_hexagon_can_be_the_answer(visitor, asked):
    unit = next(int(answer.label) for answer in asked[5]["answers"] if answer.right)
    script = """Array.from({ length: 1e4 }, (_, i) => [10 * (i % 100), Math.floor(i / 10)])
        .filter((pixel) => lab.stage.unitAt(pixel) === it)"""
    inside = visitor.open("page=quiz&question=6").lab(script, unit)
    visitor.page.click("#picture", position=dict(zip("xy", inside[len(inside) // 2], strict=True)))
    assert visitor.text("feedback").startswith("Right.")
