"""What a function's code mentions."""

import dis
import types
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

_LOADS_A_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_LOADS_AN_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")


@dataclass(frozen=True)
class Mentions:
    names: list[str]  # Of globals and attributes alike.
    texts: list[str]
    modules: list[str]  # That it imports as it runs.
    globals_read: list[str]  # A log that it only appends to is not read.


def _with_inner(code: types.CodeType) -> Iterator[types.CodeType]:
    """The code, and that of the lambdas, comprehensions and functions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_inner(constant)


def _reads_a_global(step: dis.Instruction, following: dis.Instruction) -> bool:
    only_appends = following.opname in _LOADS_AN_ATTRIBUTE and following.argval == "append"
    return step.opname in _LOADS_A_GLOBAL and not only_appends


def mentions_of(function: types.FunctionType) -> Mentions:
    codes = list(_with_inner(function.__code__))
    steps = [step for code in codes for step in dis.get_instructions(code)]
    return Mentions(
        names=[name for code in codes for name in code.co_names],
        texts=[constant for code in codes for constant in code.co_consts if isinstance(constant, str)],
        modules=[step.argval for step in steps if step.opname == "IMPORT_NAME"],
        globals_read=[step.argval for step, following in pairwise(steps) if _reads_a_global(step, following)],
    )
