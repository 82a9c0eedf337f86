import re
from html import unescape

from somlab.lab.course.outline import CHAPTERS, RUNNABLE, Stop
from somlab.lab.course.page import lab_page

STOPS = [stop for chapter in CHAPTERS for stop in chapter.stops]


def test_the_course_visits_every_lesson_once():
    assert [stop.name for stop in STOPS if stop.kind == "lesson"] == list(RUNNABLE)


def test_every_link_leads_into_the_course_and_nothing_is_loaded_from_outside():
    links = {unescape(link) for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', lab_page("recorded"))}
    stops = {"#lesson=", *(stop.link for stop in STOPS)}  # with no name, the first
    variants = {Stop("lesson", name, "", n).link for name, each in RUNNABLE.items() for n in range(len(each.variants))}
    assert stops <= links <= stops | variants | {"../"}  # the workbench, from a replay


def test_all_latex_has_become_mathml():
    articles = "".join(re.findall(r"<article.*?</article>", lab_page("served"), re.DOTALL))
    assert "<mfrac>" in articles
    assert not re.search(r"[\\$]|\{\{", articles)
