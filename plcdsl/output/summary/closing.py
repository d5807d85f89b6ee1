"""What a run found, in plain words: the summary that closes it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from plcdsl.core.columns import aligned
from plcdsl.core.spelling import listed
from plcdsl.output.summary.choices import sentences_on_choices
from plcdsl.output.summary.deployment import sentences_on_deployment
from plcdsl.output.summary.discoveries import sentences_on_findings
from plcdsl.output.summary.links import sentences_on_links
from plcdsl.output.summary.side_by_side import side_by_side
from plcdsl.output.summary.swept import sentences_on_sweep
from plcdsl.output.summary.verdicts import grounds_of, verdict_on
from plcdsl.results.basis import bases
from plcdsl.results.records import Run, StepResult, Table
from plcdsl.results.studies import in_parts

MOST_SENSITIVE = 3  # unknowns that are named


def closing_lines(run: Run) -> Iterator[str]:
    run = in_parts(run)
    if not run.steps:
        yield "The netlist has no steps, and no sweep and channel to simulate."
    yield from _steps(run)
    for comparison in side_by_side(run):
        yield "Side by side:"
        yield from aligned(comparison.rows, "  ").splitlines()
    for note in run.netlist.notes:
        yield f"Note, {note.span}: {note.message}; {note.hint}."
    if run.reused:
        yield f"Reused, as no input has changed: {listed(run.reused, 'and')}. `--fresh` runs every step again."


def sentences_on(result: StepResult) -> list[str]:
    return [*_findings(result), *result.notes] or ["Done."]


def _steps(run: Run) -> Iterator[str]:
    """Each step leads with its answer. A caveat that holds for several steps is given once, after them all."""
    answers, steps_with = {}, defaultdict(list)
    for result, basis in bases(run).items():
        findings = list(_findings(result))
        answers[result] = findings or sentences_on(result)  # some steps give their whole answer as notes
        for caveat in dict.fromkeys([*(result.notes if findings else ()), *basis.sentences(result.step)]):
            steps_with[caveat].append(result)
    caveats = defaultdict(list)
    for caveat, results in steps_with.items():
        caveats[tuple(results)].append(caveat)
    for result, (first, *others) in answers.items():
        yield f"{result.step.kind} {result.step.name}: {first}"
        yield from (f"  {line}" for line in (*others, *caveats.pop((result,), ())))
    for sharing, lines in caveats.items():
        yield f"For {listed((result.step.name for result in sharing), 'and')}:"
        yield from (f"  {line}" for line in lines)


def _findings(result: StepResult) -> Iterator[str]:
    tables, summary = result.tables, result.summary
    if result.step.swept:
        yield from sentences_on_sweep(result.step.swept, *tables.values())
        return
    yield from verdict_on(result)
    if "transfer" in tables and not (summary and summary.verdict):
        yield from _gains(tables["transfer"])
    if summary and summary.deployment:
        yield from sentences_on_deployment(result)
    describers = {
        "findings": sentences_on_findings,
        "choices": sentences_on_choices,
        "types": sentences_on_choices,
        "sensitivity": _ranking,
        "link": sentences_on_links,
    }
    for name, describe in describers.items():
        if name in tables:
            yield from describe(tables[name])
    yield from grounds_of(result)


def _gains(table: Table) -> Iterator[str]:
    magnitude = np.asarray(table["magnitude_db"])
    yield f"The gain lies between {np.fmin.reduce(magnitude):.1f} and {np.fmax.reduce(magnitude):.1f} dB."
    if "lower_db" in table:
        widths = np.asarray(table["upper_db"]) - np.asarray(table["lower_db"])
        yield f"The 95 % band is typically {np.median(widths):.2f} dB wide, and {widths.max():.2f} dB at most."


def _ranking(table: Table) -> Iterator[str]:
    names, kept = np.asarray(table["name"]), np.asarray(table["kept"])
    first = names[np.argsort(-np.asarray(table["share"]), kind="stable")[:MOST_SENSITIVE]]
    pruning = "" if kept.all() else f" Later fits vary {kept.sum()} of the {len(kept)} unknowns, and hold the others."
    yield f"The channels are most sensitive to {listed(first, 'and')}.{pruning}"
