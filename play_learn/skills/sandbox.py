"""Runs an untrusted program in Monty, a sandboxed Python interpreter in a process of its own."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_monty import (
    CollectString,
    FunctionSnapshot,
    Monty,
    MontyComplete,
    MontyError,
    MontyRuntimeError,
    NameLookupSnapshot,
    ResourceLimits,
)

from play_core.settings import SkillSettings
from play_core.vlm.replies import one_line
from play_learn.skills.faults import Fault

MATHS = ("pi", "sin", "cos", "atan2", "hypot", "sqrt")
_MOST_CALLS, _DEEPEST, _MOST_PRINTED = 200, 50, 10_000
# The interpreter keeps its own time. This is for one that has hung.
_BACKSTOP_S = 30.0


def run_program(source: str, api: Mapping[str, Callable[..., Any]], settings: SkillSettings) -> None:
    """Raises Fault, and whatever a function of the `api` does."""
    limits = ResourceLimits(
        max_feed_duration_secs=settings.program_s,
        max_memory=settings.program_mb * 2**20,
        max_recursion_depth=_DEEPEST,
        max_suspensions=_MOST_CALLS,
    )
    try:
        with (
            Monty(
                max_processes=1, request_timeout=settings.program_s + _BACKSTOP_S, execution_clock="cpu"
            ) as pool,
            pool.checkout(limits=limits, os_policy={"sleep": "call_host"}) as session,
        ):
            session.feed_run(f"from math import {', '.join(MATHS)}")
            step: Any = session.feed_start(source, print_callback=CollectString(_MOST_PRINTED))
            while not isinstance(step, MontyComplete):
                step = _answer(step, api)
    except MontyError as error:
        frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
        where = f", at `{frames[-1].source_line.strip():.80}`" if frames and frames[-1].source_line else ""
        raise Fault("program", one_line(f"the program ended with {error!s:.200}{where}")) from None


def _answer(step: Any, api: Mapping[str, Callable[..., Any]]) -> Any:
    """Raising here, and not in the program, leaves it no way to go on."""
    if isinstance(step, NameLookupSnapshot):
        return step.resume(value=api[step.variable_name]) if step.variable_name in api else step.resume()
    if not isinstance(step, FunctionSnapshot) or step.is_os_function:
        raise Fault("program", "a program may not reach files, the clock or the system")
    if (name := str(step.function_name)) not in api:
        raise Fault("program", f"there is no function called {name:.60}; the robot has {', '.join(api)}")
    try:
        value = api[name](*step.args, **step.kwargs)
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"argument {one + 1}" if isinstance(one, int) else one for one in fault["loc"][:1])
        raise Fault("program", one_line(f"{name}: {where:.40}: {fault['msg']}")) from None
    return step.resume({"return_value": value})
