"""JSON, XML and YAML from other tools, parsed within limits."""

import gc
import json
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import defusedxml.ElementTree
import yaml

from coarsely.core import limits
from coarsely.core.errors import CoarselyError, decoding
from coarsely.core.files import read_text

_PEEK = 1 << 15
_CHUNK = 1 << 16


def peek(path: Path) -> str:
    """The start and the end of a text file, as far as they are ASCII: enough to tell formats apart."""
    with path.open("rb") as file:
        head = file.read(_PEEK)
        file.seek(max(len(head), path.stat().st_size - _PEEK))
        return (head + file.read(_PEEK)).replace(b"\0", b"").decode("ascii", "ignore").lstrip()


def has_key(text: str, *keys: str) -> bool:
    return re.search(f'"({"|".join(keys)})"\\s*:', text) is not None


def check_bytes(path: Path, most: int) -> None:
    if path.stat().st_size > most:
        raise CoarselyError(f"{path}: is past the limit of {most:,} bytes for such a file. Split or shorten it.")


def _check_lists(path: Path) -> None:
    """Refuse an endless list of numbers before it is parsed: no quotation mark interrupts one."""
    check_bytes(path, limits.MAX_DOCUMENT_BYTES)
    numbers = brackets = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            quoted = b'"' in chunk
            numbers, brackets = (0, 0) if quoted else (numbers + chunk.count(b","), brackets + chunk.count(b"]"))
            limits.check_vertices(path, brackets)
            if numbers > limits.MAX_LIST_NUMBERS:
                raise CoarselyError(
                    f"{path}: a shape is past the limit of {limits.MAX_LIST_NUMBERS:,} numbers "
                    f"or {limits.MAX_VERTICES:,} vertices. Simplify it."
                )


def _too_deep(path: Path) -> CoarselyError:
    return CoarselyError(f"{path}: is nested past the limit of {limits.MAX_NESTING} levels. Export it again.")


def load_json(path: Path) -> Any:
    _check_lists(path)
    collecting = gc.isenabled()
    gc.disable()  # A parse makes millions of objects and no cycles; collecting meanwhile doubles its time.
    try:
        with decoding(path, "JSON"):
            try:
                return json.loads(path.read_bytes())
            except RecursionError:
                raise _too_deep(path) from None
    finally:
        if collecting:
            gc.enable()


def load_xml(path: Path) -> Element:
    _check_lists(path)
    with decoding(path, "XML"), path.open("rb") as file:
        depth = 0
        try:
            for event, element in defusedxml.ElementTree.iterparse(file, ("start", "end")):
                depth += 1 if event == "start" else -1
                if depth > limits.MAX_NESTING:
                    raise _too_deep(path)
                root = element
        except defusedxml.DefusedXmlException:
            raise CoarselyError(f"{path}: declares XML entities, which no export needs. Export it again.") from None
        return root


def load_yaml(path: Path) -> Any:
    """Every scalar stays text, so a class called `no` is not a boolean."""
    check_bytes(path, limits.MAX_SETTINGS_BYTES)
    text = read_text(path)
    with decoding(path, "YAML"):
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.MAX_NESTING:
                raise _too_deep(path)
        return yaml.load(text, yaml.BaseLoader)


def text_of(value: object) -> str:
    """A name or an id, which tools write as text or as a number."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"a name or id is {type(value).__name__}, not text")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
