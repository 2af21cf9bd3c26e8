"""Rewrites what people type into YAML, and YAML would misread: a title, decimal commas, capitals in keys."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml

# Keys are in lower case or have a `_`, so a setting that has lost its colon does not pass for a title.
_TITLE = re.compile(r"\A((?:[ \t]*(?:#.*)?\n)*)[A-ZÀ-Þ](?!\w*_)(?:[^:=\n]|(?<=\d):(?=\d))*(?=\n[\s\S]*:)")
_MOST_TITLE_LINES = 5
_FRACTION = r",\d+(?:[eE][-+]?\d+)?"
_DECIMAL = re.compile(rf"[-+]?\d+{_FRACTION}")
_IN_BRACES = re.compile(rf"{_DECIMAL.pattern}(?=\s*[,}}])")
# Only a space after each separator tells `[0,5, 1,5]` from `[0,5,1,5]`.
_LIST = re.compile(rf"\[\s*[-+]?\d+(?:{_FRACTION})?(?:,\s+[-+]?\d+(?:{_FRACTION})?)+\s*\]")
_SEMICOLON_LIST = re.compile(r"\[[-+\d\s.,eE]*;[-+\d\s.,;eE]*\]")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def without_title(text: str) -> str:
    """Lines keep their numbers."""
    for _ in range(_MOST_TITLE_LINES):
        text = _TITLE.sub(r"\1", text)
    return text


def with_decimal_points(text: str) -> str:
    """Raises yaml.YAMLError, also where a comma could as well mark thousands."""
    text = _with_commas(text) if _SEMICOLON_LIST.search(text) else text
    found = list(_decimals(text)) if _DECIMAL.search(text) else []
    if found and all(_THOUSANDS.fullmatch(number[0]) for number, _ in found):
        number, mark = found[0]
        readings = " or ".join(number[0].replace(",", sign) for sign in ("", "."))
        raise yaml.MarkedYAMLError(
            problem=f"{number[0]} has two readings; write {readings}", problem_mark=mark
        )
    letters = list(text)
    for number, _ in found:
        letters[text.index(",", number.start())] = "."
    return "".join(letters)


def respelt(content: dict[Any, Any], names: Collection[str]) -> dict[Any, Any]:
    """With each key that is one of `names` but for its case as that name, unless the name is there too."""
    free = {name.lower(): name for name in map(str, names) if name not in content}
    return {free.pop(str(key).lower(), key) if key not in names else key: one for key, one in content.items()}


def _with_commas(text: str) -> str:
    """`[0,5;1]` as `[0,5, 1]`."""
    tokens = yaml.scan(text, yaml.SafeLoader)
    starts = {one.start_mark.index for one in tokens if isinstance(one, yaml.FlowSequenceStartToken)}
    return _SEMICOLON_LIST.sub(
        lambda listed: listed[0].replace(";", ", ") if listed.start() in starts else listed[0], text
    )


def _decimals(text: str) -> Iterator[tuple[re.Match[str], Any]]:
    is_value, braces = False, 0
    for token in yaml.scan(text, yaml.SafeLoader):
        start, end = token.start_mark.index, token.end_mark.index
        braces += isinstance(token, yaml.FlowMappingStartToken) - isinstance(token, yaml.FlowMappingEndToken)
        if isinstance(token, yaml.ScalarToken) and token.plain:
            number = _IN_BRACES.match(text, start) if is_value and braces else None
            if number := number or _DECIMAL.fullmatch(text, start, end):
                yield number, token.start_mark
        elif isinstance(token, yaml.FlowSequenceStartToken) and (listed := _LIST.match(text, start)):
            yield from ((number, token.start_mark) for number in _DECIMAL.finditer(text, start, listed.end()))
        is_value = isinstance(token, yaml.ValueToken)
