"""What is asked of a Node, a file or a cluster, and what came of it."""

from __future__ import annotations

from typing import Literal, TypedDict

from .facts import Facts, Identity
from .installed import AgentSettings, Handover, Installed, Output
from .judging import Assessment, Desired, Policy


class Brief(TypedDict):
    """All that a run brings to the judge."""

    facts: Facts
    policy: Policy
    accepts_hardware: bool
    spellings: dict[str, str]
    # Where the run's labels and history belong. Kubespray's output has no place for a history.
    output: Output | None
    installed: Installed
    # Whether the host has an agent after the run.
    agent_stays: bool
    for_audit: bool


class Request(TypedDict):
    host: str
    owner: str
    state: Literal["present", "absent"]
    # Either labels that are given, or a packed Brief, which is judged once the history is known.
    desired: Desired
    brief: str | None
    # Glob patterns of the keys that may go from any number of Nodes.
    allowed: list[str]
    # Values by KEY:EFFECT. Unless they are managed, no taint changes.
    taints: dict[str, str]
    manage_taints: bool


# What a run does about the agent's conditions on a Node. If they are `refused`, the host fails for having any.
ConditionsFate = Literal["left", "unknown", "removed", "refused"]


class NodeRequest(Request):
    # Its `names` are the Node names to try, in order.
    identity: Identity
    # Nothing shows which machine this is, so another host must show that it is the right cluster.
    needs_witness: bool
    conditions: ConditionsFate


# `kept` and `pinned` leave the old ones in force. After `pinned`, only a yes lets the stated ones in.
WhichExpectations = Literal["stated", "kept", "pinned"]


class Terms(TypedDict):
    """What the count over a batch has decided for one host. They still hold when it is planned again."""

    may_go: list[str]
    # The keys whose removal is held back, as they are no longer asked for or as they are false.
    held_unasked: list[str]
    held_false: list[str]
    pinned: list[str]
    expectations: WhichExpectations
    # As chosen among the hosts around it. None leaves it to the history.
    leaf_group: str | None


class Change(TypedDict):
    before: str | None
    after: str | None


class NodeResult(TypedDict):
    node: str | None
    changed: bool
    changes: dict[str, Change]
    # The keys whose removal was held back.
    held: list[str]
    notes: list[str]
    error: str | None
    # None if the labels were given, or the host could not be judged.
    assessment: Assessment | None
    # For a host with an agent, the history as the run leaves it. For an audit, with the faults that are on record.
    history: str | None
    # The owner had no label there.
    is_first: bool
    # For an audit, what the Node has besides the labels that it should have.
    other_labels: dict[str, str]
    # For an audit, as in State.
    suspect: str


class AgentOrder(TypedDict):
    # None removes the agent.
    settings: AgentSettings | None
    # False leaves an agent that someone has stopped as it is.
    start: bool
    # The keys that the run took off the Node. The agent that it replaces may have put them back.
    gone: list[str]


class HostJob(TypedDict):
    root: str
    request: Request
    # None leaves the NFD file alone.
    nfd_terms: Terms | None
    agent: AgentOrder | None
    handover: Handover | None


class HostUpdate(TypedDict):
    # What became of the NFD file, which was planned again on the host.
    nfd_result: NodeResult | None
    agent_changed: bool
    error: str | None


class Stake(TypedDict):
    """What one Node has and would lose, for the count that decides what is held back."""

    host: str
    owner: str
    has: list[str]
    gains: list[str]
    # The keys that would go because they are no longer asked for, and because they are false.
    unasked: list[str]
    false: list[str]
    # The keys that did go.
    lost: list[str]
    # Its classes, and the health label if that is ok. Then those of them that new expectations would cost it.
    fit: list[str]
    at_risk: list[str]


class Batch(TypedDict):
    """Where the requests stand in their play."""

    # False under the free strategy, where each host comes alone.
    countable: bool
    earlier: list[Stake]
    # An earlier host's IDs were those of its Node.
    witnessed: bool
    inventory_size: int


class Fallback(TypedDict):
    """An admin.conf that the controller found."""

    name: str
    content: str
    # Where else its server may be, as HOST or HOST:PORT.
    addresses: list[str]
    own_server_first: bool


# `check` plans as `write` does. `compare` finds every difference, and the Nodes that no host claims.
Mode = Literal["write", "check", "compare"]


class ClusterJob(TypedDict):
    # The connection options of kubernetes.core.
    options: dict[str, object]
    fallback: Fallback | None
    timeout: float
    mode: Mode
    requests: list[NodeRequest]
    batch: Batch


class NodeDigest(TypedDict):
    """What a Node tells of its host, which has not been read."""

    name: str
    labels: dict[str, str]
    # The keys that any owner has recorded.
    managed: list[str]
    history: str
    # As in State.
    suspect: str
    statuses: dict[str, str]
    has_working_agent: bool


class ClusterResult(TypedDict):
    credentials: str | None
    server: str | None
    # With an error, there are no results.
    error: str | None
    results: dict[str, NodeResult]
    stakes: list[Stake]
    witnessed: bool
    unclaimed_nodes: list[NodeDigest]
