"""Decide which classes a host is in."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from .._model.judging import Requirement, Unmet, Verdict
from .cards import Span
from .class_keys import HIDDEN, KEYS, LABEL_PREFIX, ORDERS, Key
from .entries import Host

CLASS_DOMAIN = "class.nicfleet"
# How a number that is only partly known is told.
BETWEEN = "between"
COMPARISONS = {"Gt": operator.gt, "Lt": operator.lt, "Gte": operator.ge, "Lte": operator.le}
EXISTENCE = ("Exists", "DoesNotExist")
OPERATORS = ("In", "NotIn", *EXISTENCE, *COMPARISONS)


def class_key(name: str) -> str:
    return f"{CLASS_DOMAIN}/{name}"


def classify(classes: dict[str, list[Requirement]], host: Host, node_labels: dict[str, str]) -> dict[str, Verdict]:
    """For each parsed class, return `member` (None if unknown) and the requirements that are not known to hold."""
    results: dict[str, Verdict] = {}
    keys = {requirement["key"] for requirements in classes.values() for requirement in requirements}
    readings = {key: KEYS[key].read(host) for key in keys if key in KEYS}
    for name, requirements in classes.items():
        unmet = _unmet(requirements, readings, node_labels)
        results[name] = {"member": _all([requirement["met"] for requirement in unmet]), "unmet": unmet}
    return results


def certainly_missed(requirements: list[Requirement], readings: Mapping[str, list[Any]]) -> list[Unmet]:
    """Those of the requirements that these values of class keys do not meet."""
    answerable = [requirement for requirement in requirements if readings.get(requirement["key"])]
    return [unmet for unmet in _unmet(answerable, readings, {}) if unmet["met"] is False]


def _unmet(
    requirements: list[Requirement], readings: Mapping[str, list[Any]], node_labels: dict[str, str]
) -> list[Unmet]:
    unmet: list[Unmet] = []
    for requirement in requirements:
        met, found = _evaluate(requirement, readings, node_labels)
        if not met:
            unmet.append({**requirement, "found": found, "met": met})
    return unmet


def _all(verdicts: list[bool | None]) -> bool | None:
    """One certain miss decides, whatever else is unknown."""
    if False in verdicts:
        return False
    return None if None in verdicts else True


def _evaluate(
    requirement: Requirement, readings: Mapping[str, list[Any]], node_labels: dict[str, str]
) -> tuple[bool | None, list[str | None]]:
    name, test, wanted = requirement["key"], requirement["operator"], requirement["values"]
    if name.startswith(LABEL_PREFIX):
        value = node_labels.get(name[len(LABEL_PREFIX) :])
        return _label_meets(value, test, wanted), [] if value is None else [value]
    key, values = KEYS[name], readings[name]
    if isinstance(values[0], Span) and not _may_meet(values[0], test, wanted):
        return False, [f"{BETWEEN} {values[0].least} and {values[0].most}"]
    found = {None if value is None or isinstance(value, Span) else str(value) for value in values}
    met = _all([None if value is None else _meets(key, value, test, wanted) for value in found])
    return met, sorted((value for value in found if value != ""), key=str)


def _may_meet(span: Span, test: str, wanted: list[str]) -> bool:
    if test in COMPARISONS:
        return any(COMPARISONS[test](end, float(wanted[0])) for end in span)
    return test != "In" or any(span.least <= float(value) <= span.most for value in wanted)


def _label_meets(value: str | None, test: str, wanted: list[str]) -> bool:
    if test in EXISTENCE:
        return (value is not None) == (test == "Exists")
    if test in COMPARISONS:
        position = ORDERS["version"](value or "")
        return position is not None and COMPARISONS[test](position, ORDERS["version"](wanted[0]))
    return (value in wanted) == (test == "In")


def _meets(key: Key, value: str, test: str, wanted: list[str]) -> bool | None:
    if value == HIDDEN:
        return False
    if test in EXISTENCE:
        return (value not in ("", "0", "false")) == (test == "Exists")
    if not value:
        return test == "NotIn"
    found: Any = value
    positions = [key.spell(text) for text in wanted]
    if key.order:
        found = ORDERS[key.order](value)
        positions = [ORDERS[key.order](text) for text in wanted]
        if found is None:
            return None
    if test in COMPARISONS:
        return bool(COMPARISONS[test](found, positions[0]))
    return (found in positions) == (test == "In")
