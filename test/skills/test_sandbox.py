"""Programs that loop, crash or overstep."""

import pytest
from builders import settings_with

from play_learn.skills.code import functions_in
from play_learn.skills.faults import Fault
from play_learn.skills.sandbox import run_program

SETTINGS = settings_with(skills={"program_s": 0.2}).skills


def test_a_program_computes_and_calls_the_api():
    calls = []

    def grasp(*given, **named):
        calls.append((given, named))

    api = {"perceive": lambda: {"cup": {"width": 0.08}}, "grasp": grasp}
    run_program(
        "take = grasp\ntake('cup', across=perceive()['cup']['width'] / 2, turn=cos(pi))", api, SETTINGS
    )
    assert calls == [(("cup",), {"across": 0.04, "turn": -1.0})]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("while True:\n    pass", "TimeoutError"),
        (
            "while 1:\n    try:\n        while 1: pass\n    except BaseException:\n        pass",
            "Timeout",
        ),
        ("x = 'a' * 10**9", "MemoryError"),
        ("def f():\n    f()\nf()", "RecursionError"),
        ("while True:\n    perceive()", "RuntimeError"),
        ("while True:\n    print('a' * 999)", "MemoryError"),
        ("x = {}['cup']", "KeyError.*at `x = "),
        ("fly()", "no function called fly"),
        ("open('{secret}').read()", "may not reach files"),
        ("import pathlib\npathlib.Path('{secret}').write_text('')", "may not reach files"),
        ("import os\nos.getenv('HOME')", "may not reach files"),
        ("import time\ntime.sleep(99)", "may not reach files"),
        ("import socket", "may not reach files"),
        ("def f(:", "the program ended"),
    ],
)
def test_the_interpreter_ends_it_with_a_reason(tmp_path, source, words):
    (secret := tmp_path / "secret").write_text("kept")
    with pytest.raises(Fault, match=words):
        run_program(source.replace("{secret}", str(secret)), {"perceive": dict}, SETTINGS)
    assert secret.read_text() == "kept"


def test_a_program_cannot_catch_the_robots_refusal():
    calls = []

    def grasp():
        calls.append(1)
        raise Fault("stopped", "the force was too high")

    with pytest.raises(Fault, match="force"):
        run_program(
            "for _ in range(3):\n    try:\n        grasp()\n    except BaseException:\n        pass",
            {"grasp": grasp},
            SETTINGS,
        )
    assert calls == [1]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(a, b):\n    import math", "line 2: .* import nothing"),
        ("def f(a, b):\n    exec('import os')", "may not use exec"),
        ("grasp('cup')", "only functions"),
        ("", "at least one function"),
        ("def f(a, b) pass", "is not Python"),
        ("def f(a, b):\n    return " + "-" * 5000 + "1", "cannot be read|nested deeper"),
        ("def f(a, b):\n    return '\0'", "Python"),
        ("def f(a, b):\n    pass\n" * 900, "longer than the limit"),
    ],
)
def test_what_is_no_program_is_refused_unrun(source, words):
    with pytest.raises(Fault, match=words):
        functions_in(source)
