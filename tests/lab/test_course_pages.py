import re

from somlab.lab.course.outline import CHAPTERS, RUNNABLE
from somlab.lab.course.page import lab_page

STOPS = [stop for chapter in CHAPTERS for stop in chapter.stops]


def test_the_course_visits_every_lesson_once():
    assert [stop.name for stop in STOPS if stop.kind == "lesson"] == list(RUNNABLE)


def test_every_link_leads_to_a_stop_of_the_course_and_nothing_is_loaded_from_outside():
    links = re.findall(r'(?:href|src)="(?!data:)([^"]*)"', lab_page("recorded"))
    assert set(links) == {"#lesson=", *(stop.link for stop in STOPS)}  # with no name, the first


def test_all_latex_has_become_mathml():
    articles = "".join(re.findall(r"<article.*?</article>", lab_page("served"), re.DOTALL))
    assert "<mfrac>" in articles
    assert not re.search(r"[\\$]|\{\{", articles)
