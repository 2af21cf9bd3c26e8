"""Reads folders, text and YAML as people save them, and names the file and field when they are wrong."""

import codecs
import difflib
import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from play_core.errors import BadInput


class Section(BaseModel):
    """A validated, frozen part of a YAML file. Unknown keys, NaN and infinity are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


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


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise BadInput(f"{path}: no such file") from None
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


def read_text(path: Path) -> str:
    """Decode UTF-8, UTF-16 with a byte-order mark, or Windows-1252, with any line ending."""
    data = read_bytes(path)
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


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a YAML file; empty for an empty file."""
    # Text pasted from a web page has no-break spaces.
    text = re.sub(r"[ \t]+$", "", read_text(path).replace("\N{NO-BREAK SPACE}", " "), flags=re.MULTILINE)
    try:
        content = yaml.load(text, _Loader)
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
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            result[key] = merged(base[key], value or {})
        else:
            result[key] = value
    return result
