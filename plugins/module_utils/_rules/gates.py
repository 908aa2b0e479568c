"""Which classes the standing faults rule out. A class's gate is those of its requirements that a fault can spoil."""

from __future__ import annotations

from collections.abc import Collection

from .._history.records import Gates, StandingFault
from .._model.judging import Policy, Unmet
from .cards import Span
from .class_keys import KEYS
from .classes import certainly_missed, class_key
from .entries import Host
from .faults import FAMILIES, FAULTS, SPOILABLE_KEYS, SUSPECT, first_of_each


def gates_of(policy: Policy) -> Gates:
    gates = {
        name: [requirement for requirement in requirements if requirement["key"] in SPOILABLE_KEYS]
        for name, requirements in policy["classes"].items()
    }
    return {name: gate for name, gate in gates.items() if gate}


def gates_to_keep(policy: Policy, stored: Gates, is_agent: bool, held: Collection[str]) -> Gates:
    """The stored gate counts too where the class may be on the Node by another rule than the writer's."""
    gates = gates_of(policy)
    for name, gate in stored.items():
        if is_agent or class_key(name) in held or name not in policy["classes"]:
            own = gates.get(name, [])
            gates[name] = own + [requirement for requirement in gate if requirement not in own]
    return gates


def with_spoiled_values(fault: StandingFault, host: Host) -> StandingFault:
    """For as long as it stands, it rules out the classes that these values do."""
    spoiled = {}
    for key in FAULTS[fault.kind].spoils:
        values = {value.most if isinstance(value, Span) else value for value in KEYS[key].read(host)}
        spoiled[key] = sorted(str(value) for value in values if value is not None)
    return fault._replace(spoiled=spoiled)


def ruled_out_by(faults: list[StandingFault], gates: Gates) -> dict[str, list[Unmet]]:
    """The classes that these faults forbid, each with the requirements that it misses."""
    if not faults:
        return {}
    readings = {family.key: [fault] for family, fault in first_of_each(faults).items()}
    # The person means the whole Node, whichever health a class asks for.
    if any(fault.kind == SUSPECT for fault in faults):
        readings = {**{family.key: [SUSPECT] for family in FAMILIES}, **readings}
    for fault in faults:
        for key, values in fault.spoiled.items():
            readings[key] = readings.get(key, []) + values
    return {name: unmet for name, gate in gates.items() if (unmet := certainly_missed(gate, readings))}
