"""A network and a query to a plan."""

import math
from functools import cache

import numpy as np

from plcdsl.core import limits
from plcdsl.core.allocation import without_collection
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.network.records import Network
from plcdsl.plan.adjoint import Adjoint
from plcdsl.plan.lowering import Lowering
from plcdsl.plan.plan import Plan
from plcdsl.plan.query import Query
from plcdsl.plan.reduction import Reduction
from plcdsl.plan.tape import ONE, ZERO, Op, Tape


@without_collection()
def compile_plan(network: Network, query: Query, derivatives: bool = False) -> Plan:
    tape = Tape()
    lower = Lowering(tape, query.frequencies)
    reduction = Reduction(network, query.channels, lower)
    solved = list(reduction.solve())
    found = {channel: responses for equations in solved for channel, responses in equations.responses.items()}
    responses = [response for channel in query.channels for response in found[channel]]

    turn = tape.constant(-1j)  # the real part of −jz is the imaginary part of z
    values = [response.value for response in responses]
    magnitude = [(tape.emit(Op.DECIBELS, (value,)), ONE) for value in values]
    phase = [(tape.emit(Op.LN, (value,)), tape.constant(-1j * DB_PER_NEPER)) for value in values]
    columns = sorted(literals[0] for op, _, literals in tape.instructions if op == Op.UNKNOWN)
    choices = sorted({literals[0] for op, _, literals in tape.instructions if op == Op.CHOOSE})
    slopes = None
    if derivatives:  # last on the tape, so that a call for values need not read them
        varied = [*columns, *(column + part for column in tape.curves.values() for part in range(2))]
        if len(varied) * len(values) > limits.DERIVATIVES:
            raise limits.too_many_derivatives(len(values), len(varied))
        slopes, adjoint = np.empty((len(varied), len(values), 3), np.int64), Adjoint(reduction)
        by_response = dict(each for equations in solved for each in adjoint.differentiate(equations))
        turned = cache(lambda weight: tape.multiply(turn, weight))
        for index, response in enumerate(responses):
            products = (by_response[response].get(column, (ZERO, ZERO)) for column in varied)
            slopes[:, index] = np.reshape([(value, weight, turned(weight)) for value, weight in products], (-1, 3))
    return Plan(
        program=tape.finish(),
        tables=np.array(lower.tables, np.complex128),
        times=np.array(network.times, float),
        sizes=np.array([math.prod(channel.shape) for channel in query.channels]),
        columns=np.array(columns, np.int64),
        choices=np.array(choices, np.int64),
        real=np.array([(value, ONE) for value in values]),
        imaginary=np.array([(value, turn) for value in values]),
        magnitude=np.array(magnitude),
        phase=np.array(phase),
        derivatives=slopes,
        curves=lower.curves,
    )
