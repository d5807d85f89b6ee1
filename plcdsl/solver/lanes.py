"""Numbers that stand for many frequencies at once. Arithmetic on them writes vector instructions for LLVM.

Numba leaves `exp`, `sin` and `log` scalar and vectorises loops only when it can prove that it may, so the kernel spells
its vectors out. LLVM maps them to the widest registers that the processor has.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils, registry

HAS_AVX512 = "+avx512f" in registry.cpu_target.target_context.codegen().magic_tuple()[2]
WIDTH = 8 if HAS_AVX512 else 4  # doubles in a vector; with more than a register holds, a sum would spill to memory
VECTORS = 5  # in each instruction: independent work that hides latency and the cost of dispatch
LANES = WIDTH * VECTORS

REALS = ir.VectorType(ir.DoubleType(), WIDTH)
BITS = ir.VectorType(ir.IntType(64), WIDTH)
FUSED = ("contract",)  # allows fused multiply-add, and no other liberty with IEEE arithmetic


@dataclass(frozen=True)
class Lanes:
    """Real numbers, their bits, or flags."""

    builder: Any
    vectors: tuple[Any, ...]

    @staticmethod
    def splat(builder: Any, scalar: Any) -> Lanes:
        first = builder.insert_element(REALS(None), scalar, cgutils.int32_t(0))
        return Lanes(
            builder, (builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None)),) * VECTORS
        )

    @staticmethod
    def load(builder: Any, pointer: Any, kind: Any = REALS) -> Lanes:
        return Lanes(builder, tuple(builder.load(place, align=4) for place in _places(builder, pointer, kind)))

    def store(self, pointer: Any) -> None:
        for vector, place in zip(self.vectors, _places(self.builder, pointer, self.vectors[0].type), strict=True):
            self.builder.store(vector, place, align=4)

    def like(self, other: Lanes | float) -> Lanes:
        if isinstance(other, Lanes):
            return other
        kind = self.vectors[0].type
        return Lanes(self.builder, (kind([other if kind == BITS else float(other)] * WIDTH),) * VECTORS)

    def apply(self, instruction: str, other: Lanes | float, *leading: Any, **options: Any) -> Lanes:
        """One of the builder's instructions with two operands."""
        pairs = zip(self.vectors, self.like(other).vectors, strict=True)
        return Lanes(
            self.builder, tuple(getattr(self.builder, instruction)(*leading, *pair, **options) for pair in pairs)
        )

    def call(self, intrinsic: str) -> Lanes:
        return self._call(f"llvm.{intrinsic}.v{WIDTH}f64")

    def rough_reciprocal(self) -> Lanes:
        """Good to 14 bits. It needs AVX-512."""
        return self._call("llvm.x86.avx512.rcp14.pd.512", REALS(None), ir.IntType(WIDTH)(-1))

    def _call(self, name: str, *others: Any) -> Lanes:
        signature = ir.FunctionType(REALS, [REALS, *(other.type for other in others)])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return Lanes(self.builder, tuple(self.builder.call(function, [vector, *others]) for vector in self.vectors))

    def cast(self, kind: Any) -> Lanes:
        return Lanes(self.builder, tuple(self.builder.bitcast(vector, kind) for vector in self.vectors))

    def rounded(self) -> Lanes:
        """To single precision."""
        singles = ir.VectorType(ir.FloatType(), WIDTH)
        return Lanes(self.builder, tuple(self.builder.fptrunc(vector, singles) for vector in self.vectors))

    def where(self, flags: Lanes, otherwise: Lanes | float) -> Lanes:
        triples = zip(flags.vectors, self.vectors, self.like(otherwise).vectors, strict=True)
        return Lanes(self.builder, tuple(self.builder.select(*triple) for triple in triples))

    def at_least(self, bound: float) -> Lanes:
        """Keeps NaN, as does `at_most`."""
        return self.like(bound).where(self < bound, self)

    def at_most(self, bound: float) -> Lanes:
        return self.like(bound).where(self > bound, self)

    def __add__(self, other: Lanes | float) -> Lanes:
        return self.apply("fadd", other, flags=FUSED)

    def __sub__(self, other: Lanes | float) -> Lanes:
        return self.apply("fsub", other, flags=FUSED)

    def __mul__(self, other: Lanes | float) -> Lanes:
        return self.apply("fmul", other, flags=FUSED)

    def __truediv__(self, other: Lanes | float) -> Lanes:
        return self.apply("fdiv", other)

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    def __neg__(self) -> Lanes:
        return Lanes(self.builder, tuple(self.builder.fneg(vector) for vector in self.vectors))

    def __abs__(self) -> Lanes:
        return self.call("fabs")

    def __lt__(self, other: Lanes | float) -> Lanes:
        return self.apply("fcmp_ordered", other, "<")

    def __gt__(self, other: Lanes | float) -> Lanes:
        return self.apply("fcmp_ordered", other, ">")


@dataclass(frozen=True)
class Phasors:
    """Complex numbers. In memory, a run of real parts is followed by a run of imaginary parts."""

    real: Lanes
    imag: Lanes

    @staticmethod
    def of(real: Lanes) -> Phasors:
        return Phasors(real, real.like(0))

    @staticmethod
    def load(builder: Any, pointer: Any) -> Phasors:
        return Phasors(Lanes.load(builder, pointer), Lanes.load(builder, shifted(builder, pointer, LANES)))

    def store(self, pointer: Any) -> None:
        self.real.store(pointer)
        self.imag.store(shifted(self.real.builder, pointer, LANES))

    def where(self, flags: Lanes, otherwise: Phasors) -> Phasors:
        return Phasors(self.real.where(flags, otherwise.real), self.imag.where(flags, otherwise.imag))

    def norm(self) -> Lanes:
        """|z|²."""
        return self.real * self.real + self.imag * self.imag

    def __mul__(self, other: Phasors) -> Phasors:
        return Phasors(self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real)

    def plus_product(self, a: Phasors, b: Phasors) -> Phasors:
        """In this order, each of the four products fuses with its addition."""
        return Phasors(self.real + a.real * b.real - a.imag * b.imag, self.imag + a.real * b.imag + a.imag * b.real)

    def scaled(self, factor: Lanes) -> Phasors:
        return Phasors(self.real * factor, self.imag * factor)

    def plus_scaled(self, factor: Lanes, a: Phasors) -> Phasors:
        return Phasors(self.real + a.real * factor, self.imag + a.imag * factor)


def shifted(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.gep(pointer, [cgutils.intp_t(int(offset)) if isinstance(offset, int) else offset], inbounds=True)


def _places(builder: Any, pointer: Any, kind: Any) -> list[Any]:
    return [builder.bitcast(shifted(builder, pointer, k * WIDTH), kind.as_pointer()) for k in range(VECTORS)]
