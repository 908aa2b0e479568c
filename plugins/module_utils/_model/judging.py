"""What the judge is told to go by, and what it makes of a host."""

# _decoding.py evaluates some of these annotations, and Python 3.9 cannot evaluate `X | None`.
# ruff: noqa: UP045

from __future__ import annotations

from typing import Optional, TypedDict

from .facts import Neighbour


class Requirement(TypedDict):
    key: str
    operator: str
    values: list[str]


class Unmet(Requirement):
    found: list[str | None]
    met: bool | None


class Verdict(TypedDict):
    member: bool | None
    unmet: list[Unmet]


class Fault(TypedDict):
    kind: str
    # Its PCI address, unless the fault is the whole host's.
    card: str | None
    detail: str
    # As in Place.
    serial: str | None
    interface: str | None
    switch: str | None
    switch_port: str | None


class Limit(TypedDict):
    """What an unknown value can be: one of these, or a number from the first of `span` to the second."""

    values: list[str]
    span: list[int]


class Policy(TypedDict):
    """The settings that turn facts into labels."""

    domain: str
    properties: Optional[list[str]]
    classes: dict[str, list[Requirement]]
    node_labels: dict[str, str]
    # PCI IDs and addresses. By default, the fabric is worked out.
    fabric: Optional[list[str]]
    expected_count: Optional[int]
    expected_links: Optional[int]
    ignored_faults: list[str]


class Desired(TypedDict):
    labels: dict[str, str]
    # The keys that come from the hardware and the classes. They are facts, which any owner may correct.
    measured_keys: list[str]
    # The keys of the inventory's labels and classes. They show that the host's variables did load.
    chosen_keys: list[str]
    # The keys that are neither written nor removed: their value is unknown, or they are someone else's.
    unknown_globs: list[str]
    # For some of those, what is known. An old value outside it goes.
    limits: dict[str, Limit]
    # The classes that are lost to a fault, and so never held back.
    urgent_keys: list[str]
    # The keys that were looked into. Those that `labels` lacks are false.
    answered_regexes: list[str]
    # The keys that are the collection's by their name, but are not asked for.
    unasked_regexes: list[str]
    # For some keys, a second value that may stay if it is already there.
    spellings: dict[str, str]
    # The true values of keys that are not asked for. One whose removal is held back gets its value all the same.
    if_held: dict[str, str]
    # The next history as text, which is empty for none. None leaves the stored one alone.
    history: str | None
    # False if it differs from the stored one only in what is not worth a write of its own.
    history_is_news: bool


class Assessment(TypedDict):
    """What is reported of a judged host."""

    # False if only its faults count, and the rest is as the place of the labels has it.
    is_whole: bool
    labels: dict[str, str]
    classes: dict[str, Verdict]
    # The classes that a fault keeps the host out of.
    barred_from: list[str]
    health: str | None
    faults: list[Fault]
    gpu_health: str | None
    gpu_faults: list[Fault]
    ignored_faults: list[Fault]
    # PCIe links that are below their best by design.
    wiring_notes: list[Fault]
    notes: list[str]
    # Their PCI addresses.
    fabric_cards: list[str]
    # The reason for each unknown property.
    unknown: dict[str, str]
    # By card, what each port last heard. Only cards with a port that is silent now are listed.
    last_neighbours: dict[str, list[Neighbour | None]]
