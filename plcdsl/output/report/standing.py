"""How far each step's figures can be trusted, as the page marks it."""

from dataclasses import dataclass

from plcdsl.results.basis import bases
from plcdsl.results.records import Run, StepResult
from plcdsl.results.summary import worst


@dataclass(frozen=True)
class Standing:
    verdict: str | None  # its own; None for a step without measurements
    basis: tuple[str, ...]  # sentences on what its figures rest on
    footing: str | None  # the verdict of the earlier fit that it rests on
    from_priors: bool  # whether its figures only echo the priors

    @property
    def tone(self) -> str:
        """The worse of the two verdicts, which is also a class of the style sheet."""
        return worst(self.verdict, self.footing) or "unchecked"


def standings(run: Run) -> dict[StepResult, Standing]:
    return {
        result: Standing(
            result.verdict,
            tuple(basis.sentences(result.step)),
            None if result.belief else basis.verdict,
            basis.source in ("prior", "nominal") and basis.verdict is None,
        )
        for result, basis in bases(run).items()
    }
