"""Gives the program a study that is a dict, and overrides that are Python values, as TOML."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np

from reprise.errors import InputError

Path = str | os.PathLike[str]
Study = Path | Mapping[str, Any]
Keys = tuple[Any, ...]

# What is a [header] in a study file, as opposed to a key whose value is a table.
_HEADER = re.compile(r"[^.]+|problem\.[^.]+")


@contextmanager
def as_file(study: Study) -> Iterator[tuple[str, Callable[[str], str]]]:
    """A path, and what turns its places in the program's messages into ones that the user knows."""
    if isinstance(study, str) and "\n" in study:
        raise InputError("the study is text, and not a path or a dict. Give tomllib.loads(text).")
    if not isinstance(study, Mapping):
        yield os.path.expanduser(study), str
        return
    if "equations" in study:
        raise InputError('this is a problem, and not a study. Give {"problem": {"NAME": problem}}.')
    lines = list(_lines(study))
    # The paths in a study are relative to its file.
    folder = os.curdir if os.access(os.curdir, os.W_OK) else None
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix=".study-", suffix=".toml", dir=folder
    ) as file:
        file.writelines(f"{text}\n" for _, text in lines)
        file.flush()
        path = os.path.relpath(file.name)
        located = re.compile(rf"{re.escape(path)}(?::(\d+)(?::\d+)?)?")

        def reword(message: str) -> str:
            return located.sub(lambda at: lines[int(at[1]) - 1][0] if at[1] else "study", message)

        yield path, reword


def set_options(overrides: Mapping[str, Any]) -> Iterator[str]:
    """{"study": {"seeds": 3}} sets that one key, and keeps the rest of its table."""
    if not isinstance(overrides, Mapping):
        raise InputError(f'set is {overrides!r}. Give a dict such as {{"study.seeds": 3}}.')
    for key, value in overrides.items():
        if isinstance(value, Mapping) and _HEADER.fullmatch(key):
            yield from set_options({f"{key}.{name}": each for name, each in value.items()})
        elif value is not None:
            yield f"--set={key}={_toml(value, f'set[{key!r}]')}"


def _lines(study: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each value gets a line, so that a message's line names it. Yields its place and its text."""
    blocks = study.get("transfer")
    if not isinstance(blocks, list | tuple) or not all(isinstance(b, Mapping) for b in blocks):
        yield from _table_lines(study, "study", ())
        return
    yield from _table_lines({**study, "transfer": None}, "study", ())
    for number, block in enumerate(blocks):
        place = f"study['transfer'][{number}]"
        yield place, "[[transfer]]"
        yield from _table_lines(block, place, ())


def _table_lines(table: Mapping[str, Any], place: str, above: Keys) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        here, keys = f"{place}[{key!r}]", (*above, key)
        if isinstance(value, Mapping) and value:
            yield from _table_lines(value, here, keys)
        elif value is not None:
            yield here, f"{'.'.join(map(_key, keys))} = {_toml(value, here)}"


def _key(key: Any) -> str:
    return str(key) if re.fullmatch(r"[\w-]+", str(key), re.ASCII) else _toml(str(key), "")


def _toml(value: Any, place: str) -> str:
    if hasattr(value, "columns"):
        raise InputError(f"{place} holds a table. Save it with `to_csv`, and give the file's path.")
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    match value:
        case str() | bool():
            return json.dumps(value, ensure_ascii=False)  # which TOML spells alike
        case Integral():
            return str(value)
        case Real():
            return repr(float(value))
        case Mapping():
            given = ((key, each) for key, each in value.items() if each is not None)
            return f"{{ {', '.join(f'{_key(k)} = {_toml(each, place)}' for k, each in given)} }}"
        case Iterable() if not isinstance(value, set | frozenset | bytes):
            return f"[{', '.join(_toml(each, place) for each in value)}]"
    raise InputError(f"{place} holds {value!r}. Give numbers, text, lists and dicts.")
