"""Reads folders, text and YAML as people save them, and names the file and field when they are wrong."""

import codecs
import difflib
import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from play_core.errors import BadInput
from play_core.yaml_habits import respelt, with_decimal_points, without_title

_MOST_BYTES, _MOST_YAML_BYTES = 200_000_000, 4_000_000
# Aliases count in full, since a few lines of them can stand for billions of values.
_DEEPEST_YAML, _MOST_YAML_VALUES = 32, 200_000


class Section(BaseModel):
    """A validated, frozen part of a YAML file. Unknown keys, NaN and infinity are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, content: Any) -> Any:
        return respelt(content, cls.model_fields) if isinstance(content, dict) else content


Model = TypeVar("Model", bound=BaseModel)


def list_folder(folder: Path) -> list[Path]:
    """A folder's entries in natural order, without the hidden ones that systems and archives add."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
    except FileNotFoundError:
        raise BadInput(f"{folder}: no such folder") from None
    except OSError as error:
        raise BadInput(f"{folder}: cannot be listed: {error.strerror}") from None
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name))


def file_in(folder_or_file: Path, name: str) -> Path:
    """For what may be given by its folder, or by that file in it."""
    return folder_or_file / name if folder_or_file.is_dir() else folder_or_file


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a whole file or, if interrupted, leave what was there."""
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():
        # A pipe or a device, which renaming would replace.
        path.write_bytes(data)
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_bytes(path: Path, most_bytes: int = _MOST_BYTES) -> bytes:
    try:
        # A device or a pipe has no size.
        with path.open("rb") as file:
            if (
                os.fstat(file.fileno()).st_size <= most_bytes
                and len(data := file.read(most_bytes + 1)) <= most_bytes
            ):
                return data
    except FileNotFoundError:
        raise BadInput(f"{path}: no such file") from None
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    raise BadInput(
        f"{path}: is larger than the limit of {most_bytes / 1e6:g} MB; check that it is the right file"
    )


def read_text(path: Path, most_bytes: int = _MOST_BYTES) -> str:
    """Decode UTF-8, UTF-16 with a byte-order mark, or Windows-1252, with any line ending."""
    data = read_bytes(path, most_bytes)
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return re.sub(r"\r\n?", "\n", text).rstrip("\x1a")
    raise BadInput(f"{path}: is not a text file; save it as UTF-8")


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and leaves as text what YAML 1.1 would change: yes, off, 0123, 1_2, 12:30."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is given twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _construct_bool(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> bool | str:
    text = str(node.value)
    return text.lower() == "true" if text.lower() in ("true", "false") else text


def _construct_int(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    """A serial number keeps its leading zeros. Where a number is wanted, validation reads 010 as ten."""
    text = str(node.value)
    return int(text) if re.fullmatch(r"[-+]?(0|[1-9][0-9]*)", text) else text


_Loader.add_constructor("tag:yaml.org,2002:bool", _construct_bool)
_Loader.add_constructor("tag:yaml.org,2002:int", _construct_int)


def read_settings_text(path: Path) -> str:
    """Without the no-break spaces of text that was pasted from a web page, or spaces at the ends of lines."""
    text = read_text(path, _MOST_YAML_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    return "\n".join(line.rstrip(" \t") for line in text.split("\n"))


def check_yaml_size(text: str, path: Path) -> None:
    """Before anything is built of it. Raises BadInput, and yaml.YAMLError."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            # Until it ends, an alias of it would hold itself.
            sizes[event.anchor] = _MOST_YAML_VALUES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > _DEEPEST_YAML:
            raise BadInput(f"{path}: is nested deeper than the limit of {_DEEPEST_YAML} levels; flatten it")
        if count > _MOST_YAML_VALUES:
            raise BadInput(
                f"{path}: with its aliases, holds more than the limit of {_MOST_YAML_VALUES:,} values"
            )


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file; empty for an empty file."""
    text = without_title(read_settings_text(path))
    try:
        check_yaml_size(text, path)
        content = yaml.load(with_decimal_points(text), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BadInput(f"{path}: {line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    if content is not None and not isinstance(content, dict):
        raise BadInput(f"{path}: expected lines of the form `name: value`")
    return content or {}


def validate(model: type[Model], content: Any, source: Path | str) -> Model:
    """Check `content` against `model`, and report the first fault as one line that names `source`."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key is both unknown and missing; the unknown one is what the user typed.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    field = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(fault["loc"][-1]), _field_names(model), n=1)
        problem = "unknown setting; " + (f"did you mean {close[0]}?" if close else "remove it")
    elif fault["type"] == "missing":
        problem = "is missing; add it"
    elif fault["type"] == "value_error":
        problem = fault["msg"].removeprefix("Value error, ")
    else:
        problem = f"{fault['msg']}, not {fault['input']!r:.60}"
    raise BadInput(f"{source}: {field}: {problem}" if field else f"{source}: {problem}")


def _field_names(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    return [
        name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", ())
    ]


def load_yaml(model: type[Model], path: Path) -> Model:
    return validate(model, read_yaml(path), path)


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, section by section. An empty section changes nothing."""
    result = dict(base)
    for key, value in respelt(changes, base).items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            result[key] = merged(base[key], value or {})
        else:
            result[key] = value
    return result
