"""What a run may put into a history besides its reading: expectations, the gates of its classes, and a fresh start."""

from __future__ import annotations

import contextlib
from collections.abc import Collection

from .._errors import AinicError
from .._model.facts import Facts
from .._model.installed import Handover
from .._rules.classes import class_key
from .._rules.expectations import restated
from .._rules.fabric import rdma_nics
from .._rules.faults import key_of
from .records import Expectations, Gates, History


def with_expectations(history: History, stated: Expectations | None, owner: str) -> History:
    """A new value of ainic_fabric starts the fabric afresh."""
    before, after = history.expectations, restated(history.expectations, stated, owner)
    if (before.fabric if before else None) != (after.fabric if after else None):
        history = history._replace(cards=[], other_nics={})
    is_pinned_by_another = history.pinned is not None and history.pinned.owner != owner
    return history._replace(expectations=after, pinned=history.pinned if is_pinned_by_another else None)


def as_pin(stated: Expectations | None, owner: str) -> Expectations:
    """To withdraw all expectations can be a slip too."""
    return stated or Expectations(owner, None, None, None, [])


def with_gates(history: History, owner: str, gates: Gates, held: Collection[str] = ()) -> History:
    """A class whose removal is held back keeps the gate that it had."""
    kept = {name: gate for name, gate in history.gates.get(owner, {}).items() if class_key(name) in held}
    by_owner = {**history.gates, owner: {**gates, **kept}}
    return history._replace(gates={name: own for name, own in by_owner.items() if own})


def accepting_hardware(history: History, facts: Facts) -> History:
    """The ports that pods have given back switched off are part of the host as it is."""
    ports = [port for card in rdma_nics(facts) for port in card["ports"] or []]
    pods_take_ports = history.pods_take_ports and any(port["switched_off"] for port in ports)
    return history._replace(cards=[], other_nics={}, gpus=[], pods_take_ports=pods_take_ports, faults=[])


def with_handover(copy: History, given: History, handover: Handover) -> History:
    """Take into the agent's copy what a run could not write where the agent publishes."""
    owner = handover["owner"]
    stated = given.expectations if given.expectations and given.expectations.owner == owner else None
    # If another owner's are in force here, they stay.
    with contextlib.suppress(AinicError):
        copy = with_expectations(copy, stated, owner)._replace(pinned=given.pinned)
    if handover["accepts_hardware"]:
        # As the run saw it, so that what has gone since is missed.
        copy = given._replace(log=copy.log, gates=copy.gates, expectations=copy.expectations, faults=[])
    known = set(map(key_of, copy.faults))
    faults = [fault for fault in copy.faults if list(key_of(fault)) not in handover["ended"]]
    faults += [fault for fault in given.faults if key_of(fault) not in known]
    return with_gates(
        copy._replace(faults=faults, leaf_group=given.leaf_group or copy.leaf_group), owner, given.gates.get(owner, {})
    )


def without_owner(history: History, owner: str) -> History:
    gates = {name: own for name, own in history.gates.items() if name != owner}
    expectations, pinned = history.expectations, history.pinned
    return history._replace(
        expectations=None if expectations and expectations.owner == owner else expectations,
        pinned=None if pinned and pinned.owner == owner else pinned,
        gates=gates,
    )
