"""Check ainic_classes as users write it, and bring it to one form."""

from __future__ import annotations

from typing import Any

from .._errors import BatchError, excerpt
from .._model.judging import Requirement
from .class_keys import KEYS, LABEL_PREFIX, ORDERS
from .classes import COMPARISONS, EXISTENCE, OPERATORS
from .spelling import NAME, NAME_RULE, is_key, suggestion

MAX_CLASSES = 200
MAX_REQUIREMENTS = 50
MAX_VALUES = 200
FIELDS = ("key", "operator", "values")
EXAMPLES = {"number": "8", "version": "1.117.5-a-45", "speed": "400G"}


def parse_classes(written: Any) -> dict[str, list[Requirement]]:
    """Return each class's requirements, with every value as text."""
    if not isinstance(written, dict):
        raise BatchError("ainic_classes must map each class name to a list of requirements")
    if len(written) > MAX_CLASSES:
        raise BatchError(f"ainic_classes holds {len(written)} classes; the limit is {MAX_CLASSES}")
    classes = {}
    for name, requirements in written.items():
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise BatchError(f"ainic_classes has the illegal name {excerpt(name)}. Use text of {NAME_RULE}")
        if not isinstance(requirements, list) or not 1 <= len(requirements) <= MAX_REQUIREMENTS:
            raise BatchError(f"ainic_classes.{name} must be a list of 1 to {MAX_REQUIREMENTS} requirements")
        classes[name] = [
            _requirement(f"ainic_classes.{name}, requirement {number}", requirement)
            for number, requirement in enumerate(requirements, 1)
        ]
    return classes


def _requirement(place: str, written: Any) -> Requirement:
    if not isinstance(written, dict):
        raise BatchError(f"{place}: write it as {{key: nic.count, operator: Gte, values: [8]}}")
    for field in written:
        if field not in FIELDS:
            raise BatchError(f"{place}: there is no field {excerpt(field)}. {suggestion(field, FIELDS)}")
    key = str(written.get("key"))
    operator = written.get("operator")
    if key not in KEYS and not (key.startswith(LABEL_PREFIX) and is_key(key[len(LABEL_PREFIX) :])):
        raise BatchError(f"{place}: there is no key {excerpt(key)}. {suggestion(key, [*KEYS, 'label.<key>'])}")
    if operator not in OPERATORS:
        raise BatchError(f"{place}: there is no operator {excerpt(operator)}. {suggestion(operator, OPERATORS)}")

    values = _as_list(written.get("values"))
    _check_amount(place, operator, len(values))
    order = _order_of(key, operator)
    if operator in COMPARISONS and not order:
        raise BatchError(f"{place}: {key} has no order, so {operator} cannot apply. Use In or NotIn")
    return {"key": key, "operator": operator, "values": [_value(place, key, order, value) for value in values]}


def _as_list(values: Any) -> list[Any]:
    if values is None:
        return []
    return values if isinstance(values, list) else [values]


def _check_amount(place: str, operator: str, count: int) -> None:
    if operator in EXISTENCE:
        is_right, amount = count == 0, "no values"
    elif operator in COMPARISONS:
        is_right, amount = count == 1, "exactly one value"
    else:
        is_right, amount = 1 <= count <= MAX_VALUES, f"1 to {MAX_VALUES} values"
    if not is_right:
        raise BatchError(f"{place}: {operator} takes {amount}")


def _order_of(key: str, operator: str) -> str | None:
    """A label has no order of its own. It is compared as a version, which suits numbers too."""
    if key in KEYS:
        return KEYS[key].order
    return "version" if operator in COMPARISONS else None


def _value(place: str, key: str, order: str | None, value: Any) -> str:
    if not isinstance(value, (str, int)) and not (isinstance(value, float) and order == "number"):
        raise BatchError(f"{place}: the value {excerpt(str(value))} is not text to YAML. Put it in quotes")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if order and ORDERS[order](text) is None:
        raise BatchError(f"{place}: {key} needs a value such as {EXAMPLES[order]}, not {excerpt(text)}")
    choices = KEYS[key].choices if key in KEYS else ()
    if choices and text.lower() not in choices:
        raise BatchError(f"{place}: {key} is never {excerpt(text)}. {suggestion(text, choices)}")
    return text
