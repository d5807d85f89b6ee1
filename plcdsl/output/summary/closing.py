"""What a run found, in plain words: the summary that closes it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from plcdsl.core.arrays import Floats
from plcdsl.core.columns import aligned
from plcdsl.core.spelling import listed, per_cent, prefixed
from plcdsl.inference.judging.verdict import Verdict
from plcdsl.output.summary.deployment import sentences_on_deployment
from plcdsl.output.summary.discoveries import sentences_on_findings
from plcdsl.output.summary.side_by_side import side_by_side
from plcdsl.results.basis import bases
from plcdsl.results.coverage import sentences_on_links
from plcdsl.results.records import Run, StepResult, Table
from plcdsl.results.studies import in_parts, sentences_on_sweep
from plcdsl.results.summary import Score

DOUBTS = {
    "few data": "They are too few for the unknowns, so the bands assume 0.3 dB of noise or more. Measure more points.",
    "no signal": "They show little but noise. Check the analyser's leads and level.",
    "coarse sweep": "The sweep is too coarse to tell noise from misfit. Measure more points, or state `sigma`.",
    "wide band": "Its band holds them, but its mean misses them by more than is tolerated.",
}
STORED = {
    "fits": "The stored fit explains the data that it was made from.",
    "misfit": "The stored fit DOES NOT explain the data that it was made from. Do not rely on it.",
    "undecided": "UNDECIDED: the data that the stored fit was made from cannot tell whether it is right.",
}
AFTER_A_FIT = (
    "The step `discover` looks for missing wiring. Else look for narrow priors or too much pruning, or add effort."
)
AFTER_DISCOVER = "Look for wrong wiring, narrow priors or too much pruning, or raise `most` or `effort`."
SURE = 0.9  # the probability from which a load's type counts as found
MOST_SENSITIVE = 3  # unknowns that are named


def closing_lines(run: Run) -> Iterator[str]:
    run = in_parts(run)
    if not run.steps:
        yield "The netlist has no steps, and no sweep and channel to simulate."
    for result, basis in bases(run).items():
        first, *others = *sentences_on(result), *basis.sentences(result.step)
        yield f"{result.step.kind} {result.step.name}: {first}"
        yield from (f"  {line}" for line in others)
    for comparison in side_by_side(run):
        yield "Side by side:"
        yield from aligned(comparison.rows, "  ").splitlines()
    for note in run.netlist.notes:
        yield f"Note, {note.span}: {note.message}; {note.hint}."
    if run.reused:
        yield f"Reused, as no input has changed: {listed(run.reused, 'and')}. `--fresh` runs every step again."


def sentences_on(result: StepResult) -> list[str]:
    return [*_findings(result), *result.notes] or ["Done."]


def _findings(result: StepResult) -> Iterator[str]:
    tables, summary = result.tables, result.summary
    if result.step.swept:
        yield from sentences_on_sweep(result.step.swept, *tables.values())
        return
    if summary and summary.word and summary.word != (summary.verdict.verdict if summary.verdict else None):
        yield STORED[summary.word]
    if summary and summary.verdict and summary.score:
        yield from _verdict(result.step.kind, summary.verdict, summary.score)
    elif "transfer" in tables:
        magnitude = np.asarray(tables["transfer"]["magnitude_db"])
        yield f"The gain lies between {np.fmin.reduce(magnitude):.1f} and {np.fmax.reduce(magnitude):.1f} dB."
        if "lower_db" in tables["transfer"]:
            widths = np.asarray(tables["transfer"]["upper_db"]) - np.asarray(tables["transfer"]["lower_db"])
            yield f"The 95 % band is {np.median(widths):.2f} dB wide in the median, and {widths.max():.2f} dB at most."
    if summary and summary.deployment:
        yield from sentences_on_deployment(result)
    if "findings" in tables:
        yield from sentences_on_findings(tables["findings"])
    describers = {"types": _types, "choices": _choices, "sensitivity": _ranking, "link": sentences_on_links}
    for name, describe in describers.items():
        if name in tables:
            yield from describe(tables[name])


def _verdict(kind: str, verdict: Verdict, score: Score) -> Iterator[str]:
    """The verdict on a step that was set beside data, and then its grounds."""
    subject, data = ("prediction", "the data") if kind == "predict" else ("fit", "its data")
    if verdict.doubt:
        yield f"UNDECIDED: the data cannot tell whether the {subject} is right. {DOUBTS[verdict.doubt]}"
    else:
        yield f"The {subject} explains {data}." if verdict.fits else f"The {subject} DOES NOT explain {data}."
    yield (
        f"The residual is {verdict.residual_rms_db:.3g} dB rms, with {verdict.noise_db:.3g} dB of noise. "
        f"The worst misfit in magnitude or phase is {verdict.misfit_db:.3g} dB; "
        f"{score.tolerance_db:g} dB is tolerated."
    )
    if verdict.correction_db:
        yield (
            f"What the netlist's parts may miss is learnt too, and comes to {verdict.correction_db:.2g} dB rms. "
            "Curves, bands and rates include it."
        )
    if kind == "predict":
        yield f"Its 95 % band holds {per_cent(score.inside_band)} of them; CRPS is {score.crps_db:.3g} dB."
    if score.truth_rms_db is not None:
        yield f"It lies {score.truth_rms_db:.3g} dB rms from the true curve."
    if band := verdict.misfit_band_hz:
        within = f" of `{verdict.misfit_measurement}`" if verdict.misfit_measurement else ""
        low, high = (prefixed(end, "Hz") for end in band)
        yield f"Most of the misfit{within} lies {f'at {low}' if low == high else f'between {low} and {high}'}."
    if verdict.suspects:
        yield f"A further branch or load would help most at {listed(verdict.suspects, 'or')}."
    if verdict.at_edge:
        yield f"Pressed against the edge of the prior: {listed(verdict.at_edge, 'and')}."
    if verdict.verdict == "misfit" and kind != "predict":
        yield f"Do not rely on it. {AFTER_DISCOVER if kind == 'discover' else AFTER_A_FIT}"


def _types(table: Table) -> Iterator[str]:
    return _options("Load types", np.asarray(table["load"]), np.asarray(table["probability"]))


def _choices(table: Table) -> Iterator[str]:
    return _options("Choices", np.asarray(table["choice"]), np.asarray(table["probability"]))


def _options(title: str, names: NDArray[np.str_], probabilities: Floats) -> Iterator[str]:
    count, guessed = len(set(names)), len(set(names[np.isnan(probabilities)]))
    if guessed < count:
        yield f"{title}: {np.count_nonzero(probabilities >= SURE)} of {count} are at least {100 * SURE:.0f} % sure."
    if guessed:
        yield f"{title}: {guessed} of {count} are one best guess, and the method cannot say how sure that is."


def _ranking(table: Table) -> Iterator[str]:
    names, kept = np.asarray(table["name"]), np.asarray(table["kept"])
    first = names[np.argsort(-np.asarray(table["share"]), kind="stable")[:MOST_SENSITIVE]]
    yield f"Most sensitive: {listed(first, 'and')}. Later fits vary {kept.sum()} of {len(kept)} unknowns."
