"""What an element's models depend on, which is gathered as they are built."""

from dataclasses import dataclass, field

from plcdsl.core.expressions import Expr
from plcdsl.network.values.quantities import Quantity


@dataclass
class Needs:
    arguments: list[Expr] = field(default_factory=list)
    formulas: list[Expr] = field(default_factory=list)
    tables: list[Expr] = field(default_factory=list)
    traits: int = 0
    names: bool = False  # whether it uses a `param` or a template's argument

    def note(self, quantities: list[Quantity]) -> None:
        for quantity in quantities:
            self.formulas.append(quantity.expr)
            self.traits |= quantity.traits
