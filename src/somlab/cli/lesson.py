"""`somlab lesson`: a lesson in the terminal."""

import json
from dataclasses import replace
from typing import Annotated

import typer

from somlab.cli.messages import compilation_notice
from somlab.errors import SomlabError


def lesson(
    name: Annotated[str | None, typer.Argument(help="The lesson to run. Without one, all are listed.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="For the data, the start and the order.")] = None,
    order: Annotated[str | None, typer.Option(metavar="sequential|random", help="The order of the samples.")] = None,
    steps: Annotated[int | None, typer.Option(metavar="T", help="How many samples are presented.")] = None,
    variant: Annotated[int, typer.Option(metavar="N", help="One of the runs listed to compare with.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every digit.")] = False,
) -> None:
    """Run a lesson on how a network learns, and say whether its effect appeared."""
    from somlab.cli.lesson_tables import print_lesson, print_list
    from somlab.lab.lessons import LESSONS, find
    from somlab.lab.run import Run
    from somlab.lab.summary import summarize

    changes = {key: value for key, value in {"seed": seed, "order": order, "steps": steps}.items() if value is not None}
    if name is None:
        if changes or variant:
            raise SomlabError("These options change a lesson: name one, as in `somlab lesson hcl-intro --seed 7`.")
        titles = {known.name: known.title for known in LESSONS.values()}
        return typer.echo(json.dumps(titles)) if as_json else print_list(titles)
    chosen = find(name)
    scenario = replace(chosen.variant(variant).scenario, **changes)  # type: ignore[arg-type]
    with compilation_notice():
        summary = summarize(chosen, Run(scenario), variant)
    return typer.echo(json.dumps(summary)) if as_json else print_lesson(chosen, variant, summary)
