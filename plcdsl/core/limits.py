"""The sizes above which input is refused at once, and the errors that several stages give for them."""

from plcdsl.core.errors import PlcError, Span, refuse

SOURCE_BYTES = 10_000_000  # of a netlist with all that it includes
DATA_BYTES = 1_000_000_000
NESTING = 64
NAME_LENGTH = 255  # characters, of a name or a number
PARTS = 100_000  # nodes, circuits and elements in all
UNKNOWNS = 20_000
OPTIONS = 100  # of a choice, and candidates of an element
CASES = 1_000  # of one element: the combinations of options that bear on it
SWEEP_POINTS = 1_000_000
CONDUCTORS = 5
SLOTS = 1_000
ROWS = 50_000_000  # in one step
ERRORS = 200  # after this many, the rest of a netlist goes unread
NOTES = 20  # of one kind
EXPANDED_BYTES = 50_000_000  # of a netlist with its templates and scenarios written out
CHANNELS = 1_000_000
SWEPT_VALUES = 1_000  # of a `param` in one step
DERIVATIVES = 2_000_000  # responses × unknowns in one plan, each of which takes up to a kilobyte
VOLTAGES = 500_000  # solutions × variables for the reports of one plan, each of which takes up to two kilobytes
STATIONS = 500  # of one `deploy`: its modems, and the outlets that repeaters may go to


def too_deep(span: Span) -> PlcError:
    return refuse(f"this is nested more than {NESTING} levels deep", span, "lay it out flatter")


def too_many_parts(span: Span) -> PlcError:
    message = f"this netlist has more than {PARTS:,} nodes, circuits and elements"
    return refuse(message, span, "model a smaller part of the site")


def too_many_unknowns(span: Span) -> PlcError:
    return refuse(f"this netlist has more than {UNKNOWNS:,} unknowns", span, "give some of them known values")


def too_many_derivatives(responses: int, unknowns: int) -> PlcError:
    message = f"{responses:,} responses in {unknowns:,} unknowns need more than {DERIVATIVES:,} derivatives"
    return refuse(message, hint="fit fewer links at once, or give some unknowns known values")


def too_many_voltages(solutions: int, variables: int) -> PlcError:
    message = f"these reports need {solutions:,} solutions of {variables:,} voltages, over {VOLTAGES:,} in all"
    return refuse(message, hint="fit fewer links at once, or make each port a `modem`, which all its links share")
