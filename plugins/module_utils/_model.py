"""The records that flow from a host to its Node: Facts -> Desired -> NodeRequest -> NodeResult.

They are typed dictionaries, because each crosses a process boundary as JSON.
"""

from __future__ import annotations

from typing import Literal, TypedDict

# A card that is bound to one of these is lent to a guest.
PASSTHROUGH_DRIVERS = ("vfio-pci", "pci-stub")

Source = Literal["sysfs", "nicctl"]
SYSFS: Source = "sysfs"
NICCTL: Source = "nicctl"

# What a host has. None stands for unknown, and "" for absent.


class Neighbour(TypedDict):
    # Its name, or its chassis ID if the name does not tell it from others.
    switch: str
    port: str | None
    chassis: str | None


class Port(TypedDict):
    name: str | None
    # The configured one where that is known, else the running one.
    speed: str | None
    configured_speed: str | None
    running_speed: str | None
    link_up: bool | None
    link_source: Source
    interface: str | None
    # Its interface is in another network namespace.
    held_by_pod: bool
    switched_off: bool
    in_bond: bool
    # Whether a RoCE port that is up has a routable address on the host.
    has_address: bool | None
    mtu: int | None
    mac: str | None
    neighbour: Neighbour | None


class PcieLink(TypedDict):
    speed_gts: float
    width: int
    max_speed_gts: float
    max_width: int
    slot_speed_gts: float | None
    slot_width: int | None


class PcieHop(TypedDict):
    """One link between a device and the CPU."""

    speed_gts: float | None
    width: int | None
    # What both its ends can do.
    max_speed_gts: float | None
    max_width: int | None


# What shows that a card does not answer. "" if it does.
Silence = Literal["", "all-ones", "no-device", "nicctl"]


class Card(TypedDict):
    pci_address: str
    pci_functions: list[str]
    # As VENDOR:DEVICE.
    pci_id: str
    slot: str | None
    vendor: str
    model: str | None
    link_layer: str | None
    subsystem_id: str
    sku: str | None
    product_name: str | None
    serial_number: str | None
    firmware_version: str | None
    # As the RDMA driver has it.
    driver_firmware_version: str | None
    profile: str | None
    ports: list[Port] | None
    driver_name: str | None
    driver_version: str | None
    vf_count: int
    rdma_devices: list[str] | None
    rdma_in_pod: bool
    # Whether a job can open each of them.
    has_uverbs: bool | None
    numa_node: int | None
    pcie_link: PcieLink | None
    # Its own link first. Empty if it has none to judge.
    pcie_path: list[PcieHop]
    silence: Silence


class Gpu(TypedDict):
    pci_address: str
    vendor: str
    model: str
    driver_name: str | None
    reads_all_ones: bool
    pcie_path: list[PcieHop]


class Identity(TypedDict):
    names: list[str]
    system_uuid: str | None
    machine_id: str | None
    boot_id: str | None


class Hardware(TypedDict):
    cpu_count: int | None
    cpu_architecture: str
    memory_gib: int | None
    disk_sizes_gb: list[int] | None
    gpu_vendors: list[str] | None
    gpu_models: list[str] | None


class ReadAt(TypedDict):
    """When each source was read, in seconds since the host's boot."""

    sysfs: float
    # When the question was put, whatever came of it. None while the agent waits for a first reply.
    nicctl: float | None


class Facts(TypedDict):
    # AMD's AI NICs.
    cards: list[Card]
    # On the PCI bus, but silent.
    unresponsive_cards: list[Card]
    # Pensando devices that may or may not be AI NICs.
    unidentified_count: int
    other_rdma_nics: list[Card]
    # Nothing shows that these can do RDMA, but it may be their driver that is gone.
    plain_nics: list[Card]
    # The addresses of the cards that nicctl told of.
    answered_cards: list[str]
    gpus: list[Gpu] | None
    read_at: ReadAt
    virtual_machine: bool
    identity: Identity
    hardware: Hardware
    # The reason for each field that could not be read.
    unknown: dict[str, str]
    warnings: list[str]
    # With this, the rest is as on a host that has no nicctl.
    nicctl_error: str | None


class DiscoveryOptions(TypedDict):
    root: str
    nicctl_path: str | None
    nicctl_timeout: float
    subsystem_ids: dict[str, object]


# What the rules make of it.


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


class Limit(TypedDict):
    """What an unknown value can be: one of these, or a number from the first of `span` to the second."""

    values: list[str]
    span: list[int]


class Policy(TypedDict):
    """The settings that turn facts into labels."""

    domain: str
    properties: list[str] | None
    classes: dict[str, list[Requirement]]
    node_labels: dict[str, str]
    # PCI IDs and addresses. By default, the fabric is worked out.
    fabric: list[str] | None
    expected_count: int | None
    expected_links: int | None
    ignored_faults: list[str]


class Desired(TypedDict):
    labels: dict[str, str]
    # The keys that come from the hardware and the classes. They are facts, which any owner may correct.
    measured: list[str]
    # The keys of the inventory's labels and classes. They show that the host's variables did load.
    chosen: list[str]
    # Glob patterns of the keys whose value is unknown, which are neither written nor removed.
    keep: list[str]
    # For some of those, what is known. An old value outside it goes.
    limits: dict[str, Limit]
    # The classes that are lost to a fault, and so never held back.
    urgent: list[str]
    # Regular expressions of the keys that were looked into. Those that `labels` lacks are false.
    answered: list[str]
    # Regular expressions of the keys that are the collection's by their name, but are not asked for.
    unasked: list[str]
    # For some keys, a second value that may stay if it is already there.
    spellings: dict[str, str]
    # The true values of keys that are not asked for. One whose removal is held back gets its value all the same.
    if_held: dict[str, str]
    # The next history as text, which is empty for none. None leaves the stored one alone.
    history: str | None
    # False if it differs from the stored one only in what is not worth a write of its own.
    history_is_news: bool


class Handover(TypedDict):
    """What a run tells the agent on its host."""

    owner: str
    accepts_hardware: bool
    # The run's history as text. None if the agent finds it where it publishes.
    history: str | None
    # The keys of the agent's faults that the run has seen mended.
    ended: list[list[str | None]]


class Assessment(TypedDict):
    """What is reported of a judged host."""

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


# What is kept on a host.

Output = Literal["node", "nfd"]


class AgentSettings(TypedDict):
    version: int
    owner: str
    output: Output
    discovery: DiscoveryOptions
    policy: Policy
    # By default, the kubelet's.
    kubeconfig: str | None
    # For credentials that do not name their Node.
    node_names: list[str]
    # Tells the controller whether the program is its own.
    code_digest: str


class AgentState(TypedDict):
    version: int
    boot_id: str | None
    # The agent's copy of the history, and the one that it last saw where it publishes: None until it has looked.
    history: str
    stored_history: str | None
    # The sources that it can read.
    sources: list[Source]
    labels: dict[str, str]
    # What keeps it from reading the host or from publishing.
    error: str | None
    nicctl_error: str | None
    # When each interface last lost its link, in seconds since boot.
    drops: dict[str, list[float]]


class Installed(TypedDict):
    """What earlier runs left on the host."""

    # The text of each owner's file. The one that was written last comes last.
    nfd_files: dict[str, str]
    # That of release 1.0.0.
    timer: bool
    agent: AgentSettings | None
    # Its files are there, and it starts at boot.
    agent_is_whole: bool
    # None unless it is running.
    agent_state: AgentState | None


# What is asked of a Node or a file, and what came of it.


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


class NodeRequest(Request):
    # Its `names` are the Node names to try, in order.
    identity: Identity
    # Nothing shows which machine this is, so another host must show that it is the right cluster.
    needs_witness: bool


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
    # For a host with an agent: the history as the run leaves it.
    history: str | None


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


class ClusterJob(TypedDict):
    # The connection options of kubernetes.core.
    options: dict[str, object]
    fallback: Fallback | None
    timeout: float
    # `check` plans as `write` does. `compare` finds every difference, and the Nodes that no host claims.
    mode: Literal["write", "check", "compare"]
    requests: list[NodeRequest]
    batch: Batch


class ClusterResult(TypedDict):
    credentials: str | None
    server: str | None
    # With an error, there are no results.
    error: str | None
    results: dict[str, NodeResult]
    stakes: list[Stake]
    witnessed: bool
    unclaimed_nodes: list[str]
