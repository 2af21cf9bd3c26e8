"""Reads YAML, JSON and XML calibration files into plain mappings, including OpenCV's dialect of each."""

import json
import re
import xml.etree.ElementTree as ET
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from play_core.errors import BadInput
from play_core.files import check_yaml_size, read_settings_text, read_yaml
from play_core.geometry.poses import Array


def read_storage(path: Path) -> dict[str, Any]:
    """The format is told from the content. In XML, a repeated element becomes a list.

    `cv2.FileStorage` is not used: it refuses byte-order marks, and crashes on some damaged files.
    """
    text = read_settings_text(path)
    try:
        if text.lstrip().startswith("<"):
            content = _from_xml(ET.fromstring(text.strip()))
            return content if isinstance(content, dict) else {}
        if re.match(r'\s*\{\s*("|//)', text):
            # OpenCV writes comments, and numbers such as `1.`, which JSON does not allow.
            plain = re.sub(r"(?<=\d)\.(?=[\s,\]}])", ".0", re.sub(r"(?m)(^|\s)//[^\"\n]*$", "", text))
            return dict(json.loads(plain))
        if "%YAML" in text or "!!opencv" in text:
            plain = re.sub(r"(?m)^\s*%YAML.*$|!!opencv-[\w-]+|[ \t]+$", "", text)
            check_yaml_size(plain := re.sub(r"(?<=[A-Za-z]):(?=[\d.\[-])", ": ", plain), path)
            content = yaml.safe_load(plain)
            return content if isinstance(content, dict) else {}
    except (ET.ParseError, yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path}: is damaged: {' '.join(str(error).split())[:150]}; save it again") from None
    return read_yaml(path)


def _from_xml(element: ET.Element) -> Any:
    if not len(element):
        return (element.text or "").strip().strip('"')
    groups: dict[str, list[Any]] = {}
    for child in element:
        groups.setdefault(child.tag, []).append(_from_xml(child))
    return groups.get("_") or {tag: group[0] if len(group) == 1 else group for tag, group in groups.items()}


def numbers(value: Any, where: str) -> Array:
    """The finite numbers in a scalar, a nested list, or a matrix with `data`, in one row."""
    if isinstance(value, dict):
        value = value.get("data")
    try:
        found = np.array(value.split() if isinstance(value, str) else value, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        found = np.array([np.nan])
    if not np.isfinite(found).all():
        raise BadInput(f"{where}: must hold finite numbers, not {value!r:.50}")
    return found
