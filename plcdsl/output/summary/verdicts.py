"""The verdict on a fit or a prediction, and its grounds, in plain words."""

from collections.abc import Iterator

from plcdsl.core.spelling import listed, per_cent, prefixed
from plcdsl.inference.judging.verdict import Verdict
from plcdsl.results.records import StepResult

DOUBTS = {
    "few data": "They are too few for the unknowns, so the bands assume 0.3 dB of noise or more. Measure more points.",
    "no signal": "They show little but noise. Check the analyser's leads and level.",
    "coarse sweep": (
        "They are too sparse to tell noise from misfit. "
        "State their noise as the `sigma` of a `likelihood`, or measure at more frequencies."
    ),
    "wide band": "Its band holds the measurements, but its mean misses them by more than the tolerance.",
}
STORED = {
    "fits": "The stored fit explains the data that it was made from.",
    "misfit": "The stored fit DOES NOT explain the data that it was made from. Do not rely on it.",
    "undecided": "UNDECIDED: the data that the stored fit was made from cannot tell whether it is right.",
}
AFTER_A_FIT = (
    "Try `discover`, which looks for missing wiring. Otherwise widen the priors, prune less, or raise `effort`."
)
AFTER_DISCOVER = "Check the wiring. Otherwise widen the priors, prune less, or raise `most` or `effort`."


def verdict_on(result: StepResult) -> Iterator[str]:
    if (summary := result.summary) is None:
        return
    verdict = summary.verdict
    if summary.word and summary.word != (verdict.verdict if verdict else None):
        yield STORED[summary.word]
    if verdict is None:
        return
    subject, data = ("prediction", "the data") if result.step.kind == "predict" else ("fit", "its data")
    if verdict.doubt:
        yield f"UNDECIDED: the data cannot tell whether the {subject} is right. {DOUBTS[verdict.doubt]}"
    elif verdict.fits:
        yield f"The {subject} explains {data}."
    else:
        yield f"The {subject} DOES NOT explain {data}. Do not rely on it."


def grounds_of(result: StepResult) -> Iterator[str]:
    if not (result.summary and (verdict := result.summary.verdict) and (score := result.summary.score)):
        return
    kind = result.step.kind
    yield from _misfit(verdict, score.tolerance_db)
    if verdict.correction_db:
        yield (
            f"Curves, bands and rates include a fitted correction of {verdict.correction_db:.2g} dB rms, "
            "for what the netlist does not describe."
        )
    if kind == "predict":
        yield f"The 95 % band holds {per_cent(score.inside_band)} of the measurements (CRPS {score.crps_db:.3g} dB)."
    if score.truth_rms_db is not None:
        yield f"The data are synthetic, and the model lies {score.truth_rms_db:.2g} dB rms from their true curve."
    if verdict.suspects:
        yield f"A further branch or load would help most at {listed(verdict.suspects, 'or')}."
    if verdict.at_edge:
        yield f"At the edge of its prior, so the true value may lie beyond: {listed(verdict.at_edge, 'and')}."
    if verdict.verdict == "misfit" and kind != "predict":
        yield AFTER_DISCOVER if kind == "discover" else AFTER_A_FIT


def _misfit(verdict: Verdict, tolerance_db: float) -> Iterator[str]:
    noise, band = f"{verdict.noise_db:.2g} dB rms", verdict.misfit_band_hz
    if band is None:  # the misfit is too small to be placed
        if verdict.doubt == "coarse sweep":
            yield f"The model lies {noise} from the measurements."
        else:
            yield f"The model matches the measurements to within their noise ({noise})."
        return
    yield (
        f"Beyond their noise ({noise}), the model misses the measurements by up to {verdict.misfit_db:.3g} dB rms "
        f"in magnitude or phase. The tolerance is {tolerance_db:g} dB."
    )
    if not verdict.fits:
        within = f" of `{verdict.misfit_measurement}`" if verdict.misfit_measurement else ""
        low, high = (prefixed(end, "Hz") for end in band)
        yield f"Most of the misfit{within} lies {f'at {low}' if low == high else f'between {low} and {high}'}."
