"""The methods of `calibrate`, `search` and `discover`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeAlias

from plcdsl.library.methods.records import Method, Option, StepOptions, count, word

TOLERANCE_DB = 0.5
Tolerance: TypeAlias = Annotated[
    float,
    Option("tolerance", "number", "the misfit beyond noise that still fits", TOLERANCE_DB, unit="dB", positive=True),
]


@dataclass(frozen=True)
class Auto(StepOptions):
    tolerance: Tolerance
    effort: Annotated[
        float, Option("effort", "number", "scales the length of the search", 1.0, high=1000, positive=True)
    ]


@dataclass(frozen=True)
class Discover(Auto):
    most: Annotated[int, count("most", "branches or loads that it may add", 3, low=0, high=10)]


@dataclass(frozen=True)
class Vi(StepOptions):
    family: Annotated[str, word("family", "of the approximation", "truncated_normal", "meanfield", "fullrank")]
    gradient: Annotated[str, word("gradient", "the estimator of the ELBO's gradient", "score", "pathwise")]
    particles: Annotated[int, count("particles", "draws at each step", 14, high=100_000)]
    optimizer: Annotated[str, word("optimizer", "what takes the steps", "adagrad", "adam")]
    rate: Annotated[
        float | None,
        Option("rate", "number", "the learning rate; 0.6 for `adagrad` and 0.05 for `adam`", high=10, positive=True),
    ]
    steps: Annotated[int, count("steps", "the most that it takes", 2500)]
    start: Annotated[str, word("start", "where it begins", "search", "prior")]
    tolerance: Tolerance


@dataclass(frozen=True)
class Tmcmc(StepOptions):
    samples: Annotated[int, count("samples", "at each stage", 30_000, low=2)]
    tolerance: Tolerance
    steps: Annotated[
        int | None,
        count("steps", "Metropolis steps for each sample at each stage; by default enough for three moves", high=1000),
    ]


@dataclass(frozen=True)
class Stored(StepOptions):
    path: Annotated[
        Path, Option("path", "path", "the folder of an earlier `calibrate` step", required=True, folder=True)
    ]
    tolerance: Tolerance


@dataclass(frozen=True)
class Greedy(StepOptions):
    starts: Annotated[int | None, count("starts", "random assignments of types to begin with; 10 for `tmcmc`, else 1")]
    steps: Annotated[int | None, count("steps", "proposals; 1,000 for `vi`, else 200", low=0)]
    changes: Annotated[int | None, count("changes", "loads that each proposal redraws; 1 for `tmcmc`, else 3")]
    keep: Annotated[
        int | None,
        count("keep", "unknowns that a whole fit varies; 20 for `tmcmc`, else all"),
    ]
    samples: Annotated[
        int | None,
        count("samples", "the size of a whole fit: 30,000 samples of `tmcmc`, or 1,600 steps of `vi`", low=2),
    ]
    method: Annotated[str, word("method", "what fits each proposal", "tmcmc", "vi", "auto")]
    step_samples: Annotated[
        int | None, count("step_samples", "for each proposal of `tmcmc`; 300, or `samples` if that is fewer", low=2)
    ]
    tolerance: Tolerance


FitOptions = Auto | Vi | Tmcmc | Stored | Greedy

FITS = (
    Method.of_step("calibrate", "auto", "The default method", Auto),
    Method.of_step("calibrate", "vi", "Variational inference", Vi),
    Method.of_step("calibrate", "tmcmc", "Transitional MCMC", Tmcmc),
    Method.of_step("calibrate", "stored", "An earlier posterior, taken by the unknowns' names", Stored),
    Method.of_step("search", "auto", "The default method", Auto),
    Method.of_step("search", "greedy", "The papers' search, which redraws a few types at a time", Greedy),
    Method.of_step("discover", "auto", "The default method, with a race between wirings", Discover),
)
