"""Turn JSON back into typed records. A Node's history and a host's files can be edited, so every value is checked."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

# Raises ValueError or TypeError for a value of another shape.
Decoder = Callable[[Any], Any]


@functools.cache
def decoder_for(kind: Any) -> Decoder:
    origin = get_origin(kind)
    arguments = get_args(kind)
    if origin is Union:
        present = decoder_for(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is list:
        item = decoder_for(arguments[0])
        return lambda value: [item(entry) for entry in _checked(list, value)]
    if origin is dict:
        item = decoder_for(arguments[1])
        return lambda value: {key: item(entry) for key, entry in _checked(dict, value).items()}
    if origin is Literal:
        return lambda value: arguments[arguments.index(value)]
    if kind is object:
        return lambda value: value
    if kind is float:
        return _number
    if kind in (str, int, bool):
        return functools.partial(_checked, kind)
    fields = {name: decoder_for(hint) for name, hint in get_type_hints(kind).items()}
    if issubclass(kind, tuple):
        return lambda value: kind(*[decode(entry) for decode, entry in zip(fields.values(), _checked(list, value))])
    return lambda value: {name: decode(_checked(dict, value).get(name)) for name, decode in fields.items()}


def _checked(kind: type, value: Any) -> Any:
    # To Python, true is a number too.
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        raise ValueError(f"{kind.__name__} expected")
    return value


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError("number expected")
    return float(value)
