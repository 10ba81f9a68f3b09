"""Distances between byte vectors, for use inside compiled loops.

They are stated as LLVM's portable vector operations, which each processor turns into its own few
instructions. Numba compiles the plain loops to code that is several times slower.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_BLOCK = 32  # bytes
_BYTES, _WORDS = (ir.VectorType(ir.IntType(bits), _BLOCK) for bits in (8, 32))


def l1_distance(length: int) -> Any:
    return _summed(_absolute_difference, length)


def dot_product(length: int) -> Any:
    return _summed(lambda builder, a, b: builder.mul(a, b), length)


def _summed(term: Callable[[Any, Any, Any], Any], length: int) -> Any:
    """A function (a, start in a, b, start in b) of flat byte arrays. It checks no bounds."""
    assert length % _BLOCK == 0

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def block(at: int, number: int) -> Any:
            data = context.make_array(signature.args[at])(context, builder, arguments[at]).data
            start = builder.add(arguments[at + 1], arguments[at + 1].type(number * _BLOCK))
            pointer = builder.bitcast(builder.gep(data, [start]), _BYTES.as_pointer())
            return builder.zext(builder.load(pointer, typ=_BYTES, align=1), _WORDS)

        # Adding across a vector is the slow step, so it is done once.
        terms = [term(builder, block(0, n), block(2, n)) for n in range(length // _BLOCK)]
        add_across = _llvm(builder, "vector.reduce.add", _WORDS.element, [_WORDS])
        return builder.call(add_across, [reduce(builder.add, terms)])

    def typed(context: Any, a: Any, start_a: Any, b: Any, start_b: Any) -> Any:
        return types.int32(a, types.intp, b, types.intp), generate

    return intrinsic(typed)


def _llvm(builder: Any, name: str, result: Any, parameters: list[Any]) -> Any:
    kind = ir.FunctionType(result, parameters)
    return cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{_BLOCK}i32")


def _absolute_difference(builder: Any, a: Any, b: Any) -> Any:
    absolute = _llvm(builder, "abs", _WORDS, [_WORDS, ir.IntType(1)])
    return builder.call(absolute, [builder.sub(a, b), ir.IntType(1)(0)])
