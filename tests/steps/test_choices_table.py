import numpy as np
from support.netlists import LINE, check

from plcdsl.calibration.choices import choice_tables
from plcdsl.inference.belief import Belief


def tables(text):
    """Of four draws: three take every first option, and one every second."""
    space = check(LINE + text).space
    types = np.outer([0, 0, 0, 1], np.ones(len(space.choices), int))
    belief = Belief(np.tile(space.nominal, (4, 1)), types, space.nominal, types[0], np.zeros(len(space.names), bool))
    return choice_tables(space, belief, None)


def test_the_wiring_and_the_types_of_loads_have_a_table_each_and_switches_none():
    found = tables("choice x = A | B\nload a at x : open | short\nload b at A : appliance | absent")
    assert found["types"]["load"].tolist() == ["a", "a"]
    assert list(found["choices"]) == ["choice", "option", "probability"]
    assert set(zip(*found["choices"].values(), strict=True)) == {
        ("x", "A", 0.75),
        ("x", "B", 0.25),
        ("b", "appliance", 0.75),
        ("b", "absent", 0.25),
    }


def test_a_table_without_rows_is_left_out():
    assert list(tables("choice x = A | B\nload a at x : appliance")) == ["choices"]
    assert list(tables("load a at A : open | short")) == ["types"]
