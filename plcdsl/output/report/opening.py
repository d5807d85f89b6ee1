"""The top of the page: the verdict, and answers to the user's questions. It is plain HTML, so it needs no script."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from html import escape
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from plcdsl.core.errors import Span
from plcdsl.core.spelling import listed
from plcdsl.output.report.estimates import estimates
from plcdsl.output.report.packing import shortened
from plcdsl.output.report.standing import Standing
from plcdsl.output.summary.choices import sentences_on_choices
from plcdsl.output.summary.closing import sentences_on
from plcdsl.output.summary.discoveries import sentences_on_findings
from plcdsl.output.summary.verdicts import grounds_of, verdict_on
from plcdsl.results.records import Run, StepResult

LONGEST_SENTENCE = 10_000
MOST_NOTES = 20

Standings = Mapping[StepResult, Standing]


class _Caveats(NamedTuple):
    tone: str = ""
    label: str = ""  # stands before the answer
    reasons: tuple[str, ...] = ()


def headline(run: Run, standings: Standings) -> tuple[str, str]:
    """Its tone, which is a class of the style sheet, and its words."""
    judged = [result for result in run.steps.values() if standings[result].verdict and not _replaced(run, result)]
    fits = [result for result in judged if result.belief]

    def named(verdict: str, among: Iterable[StepResult]) -> list[str]:
        return [result.step.name for result in among if standings[result].verdict == verdict]

    if misfits := named("misfit", fits):
        subject = "The fit" if len(fits) == 1 else listed(misfits, "and")
        return "misfit", f"{subject} {'does not explain its' if len(misfits) == 1 else 'do not explain their'} data"
    if missed := named("misfit", judged):
        start = "The fit explains its own data, but the" if named("fits", fits) else "The"
        return "misfit", f"{start} prediction of {listed(missed, 'and')} misses the measurements"
    if undecided := named("undecided", judged):
        subject = "the model" if len(judged) == 1 else listed(undecided)
        return "undecided", f"The data cannot tell whether {subject} is right"
    if judged:
        return "fits", "The fit explains its data" if fits else "The prediction explains the data"
    return "unchecked", "Not checked against measurements" if run.steps else "The netlist has no steps"


def opening(run: Run, standings: Standings, shown: Sequence[StepResult]) -> str:
    given = {caveat for result in shown if result.belief for caveat in standings[result].basis}  # with the verdicts

    def answers(results: Iterable[StepResult], tell: Callable[[StepResult], Iterable[str]]) -> list[str]:
        found = [(result, sentences) for result in results if (sentences := list(tell(result)))]
        alike = groupby(found, lambda pair: _caveats(pair[0], standings[pair[0]]))
        blocks = []
        for caveats, group in alike:  # a reason is given with the first answer that it bears on
            reasons = tuple(reason for reason in caveats.reasons if reason not in given)
            blocks.append(_answers(caveats._replace(reasons=reasons), group))
            given.update(caveats.reasons)
        return blocks

    def having(table: str) -> list[StepResult]:
        return [result for result in shown if table in result.tables]

    judged = [result for result in shown if standings[result].verdict]
    answering = "changes", "suggestions", "link", "routes", "sensitivity"
    told = set(judged).union(*map(having, answering))
    rows = {
        "Does the model match the measurements?": [_judged(run, result, standings[result]) for result in judged],
        "What does the plan lack?": answers(having("findings"), _lacking),
        "What has changed?": [_told_anyway(result, standings[result]) for result in having("changes")],
        "How is it wired?": answers(having("choices")[-1:], partial(_options, "choices")),
        "What is plugged in?": answers(having("types")[-1:], partial(_options, "types")),
        "What was found?": answers(having("parameters")[-1:], partial(estimates, run.netlist.space)),
        "Where do the modems go, and will they work?": answers(having("routes"), sentences_on),
        "Which rates?": answers(having("link"), sentences_on),
        "What matters most?": answers(having("sensitivity"), sentences_on),
        "What should be measured next?": [_told_anyway(result, standings[result]) for result in having("suggestions")],
        "What else was worked out?": answers((result for result in shown if result not in told), _remarks),
        "Is the netlist as you meant it?": _notes(run),
    }
    items = [f"<li><h3>{question}</h3><div>{''.join(row)}</div></li>" for question, row in rows.items() if any(row)]
    if left := len(run.steps) - len(shown):
        items.append(f"<li><p>{left:,} more steps did not fit on this page. Their folders hold their results.</p></li>")
    tone, words = headline(run, standings)
    return f'<section id="verdict" class="{tone}"><h2>{_marked(words)}</h2><ul>{"".join(items)}</ul></section>'


def _replaced(run: Run, result: StepResult) -> bool:
    """Whether it is a failed search that a later calibration replaces."""
    return result.step.kind == "search" and result.fits is False and result not in run.misfits


def _judged(run: Run, result: StepResult, standing: Standing) -> str:
    lacking = _lacking(result) if standing.tone == "misfit" else ()  # a failed fit answers no later question
    sentences = [*verdict_on(result), *lacking, *grounds_of(result), *result.notes, *standing.basis]
    if _replaced(run, result):
        sentences.append("A later calibration takes its place.")
    return _block(result, f"judged {standing.tone}", sentences)


def _caveats(result: StepResult, standing: Standing) -> _Caveats:
    """Figures that the data have not confirmed follow a line that says so."""
    basis = () if result.belief else standing.basis  # a fit's own is told with its verdict
    if standing.tone == "misfit":
        reasons = basis if standing.footing == "misfit" else ("The fit does not explain its data.",)
        return _Caveats("misfit", "Not known.", reasons)
    if standing.tone == "undecided":
        return _Caveats("undecided", "Unconfirmed.", ("The data cannot tell whether the model is right.", *basis))
    if standing.from_priors and result.step.kind != "sensitivity":
        return _Caveats("unchecked", "An assumption, not a finding.", basis)
    return _Caveats(reasons=basis)


def _answers(caveats: _Caveats, found: Iterable[tuple[StepResult, list[str]]]) -> str:
    """Of steps that share their caveats. What rests on a failed fit gives no figures."""
    blocks = "".join(
        _block(result, "", (() if result.belief else result.notes) if caveats.tone == "misfit" else sentences)
        for result, sentences in found
    )
    if not caveats.label:
        return f"<article>{blocks}{_paragraphs(caveats.reasons)}</article>"
    return f'<article class="judged {caveats.tone}">{_paragraphs([caveats.label, *caveats.reasons])}{blocks}</article>'


def _told_anyway(result: StepResult, standing: Standing) -> str:
    """A difference of surveys, or advice on what to measure, is of use even on a fit that is not right."""
    classes = f"judged {standing.tone}" if standing.tone in ("misfit", "undecided") else ""
    return _block(result, classes, [*result.notes, *standing.basis])


def _lacking(result: StepResult) -> Iterable[str]:
    return sentences_on_findings(result.tables["findings"]) if "findings" in result.tables else ()


def _options(table: str, result: StepResult) -> Iterable[str]:
    return sentences_on_choices(result.tables[table])


def _remarks(result: StepResult) -> list[str]:
    if "transfer" in result.tables and not result.step.swept:
        return ["Its curves are under Channels.", *result.notes]
    return sentences_on(result)


def _notes(run: Run) -> list[str]:
    notes = run.netlist.notes
    lines = [f"{_place(note.span)}{note.message}; {note.hint}." for note in notes[:MOST_NOTES]]
    if len(notes) > MOST_NOTES:
        lines.append(f"`plcdsl check` lists {len(notes) - MOST_NOTES:,} more.")
    return [_paragraphs(lines)]


def _place(span: Span | None) -> str:
    """Without folders, since no result may hold a machine's path."""
    return f"{PurePath(span.source.name).name}, line {span.line}: " if span else ""


def _block(result: StepResult, classes: str, sentences: Iterable[str | None]) -> str:
    step = result.step
    name = _marked(f"{step.kind} `{step.name}`" + (f" during `{step.scenario}`" if step.scenario else ""))
    return f'<article class="{classes}"><h4>{name}</h4>{_paragraphs(sentences)}</article>'


def _paragraphs(sentences: Iterable[str | None]) -> str:
    return "".join(f"<p>{_marked(sentence)}</p>" for sentence in sentences if sentence)


def _marked(sentence: str) -> str:
    text = escape(shortened(sentence, LONGEST_SENTENCE).replace(" -> ", " → "))
    text = re.sub(r"(?<=\d) (?=%|dB|[kMG]?(Hz|bit/s))", "\N{NO-BREAK SPACE}", text)
    return re.sub("`([^`]*)`", r"<code>\1</code>", text)
