"""What is kept on a host: the agent's files and NFD's."""

# _decoding.py evaluates some of these annotations, and Python 3.9 cannot evaluate `X | None`.
# ruff: noqa: UP045

from __future__ import annotations

from typing import Literal, Optional, TypedDict

from .facts import DiscoveryOptions, Source
from .judging import Policy

Output = Literal["node", "nfd"]


class AgentSettings(TypedDict):
    version: int
    owner: str
    output: Output
    discovery: DiscoveryOptions
    policy: Policy
    # By default, the kubelet's.
    kubeconfig: Optional[str]
    # For credentials that do not name their Node.
    node_names: list[str]
    # Tells the controller whether the program is its own.
    code_digest: str


class AgentState(TypedDict):
    version: int
    pid: Optional[int]
    # Of those that it runs on. A run that was cut short may have left newer ones in their file.
    settings_digest: str
    boot_id: Optional[str]
    # The agent's copy of the history, and the one that it last saw where it publishes: None until it has looked.
    history: str
    stored_history: Optional[str]
    # The sources that it can read.
    sources: list[Source]
    labels: dict[str, str]
    # What keeps it from reading the host or from publishing.
    error: Optional[str]
    can_publish: bool
    nicctl_error: Optional[str]
    # When each interface last lost its link, in seconds since boot.
    drops: dict[str, list[float]]


class Installed(TypedDict):
    """What earlier runs left on the host."""

    # The text of each owner's file. The one that was written last comes last.
    nfd_files: dict[str, str]
    # That of release 1.0.0.
    timer: bool
    # None also if its settings are missing or damaged.
    agent: AgentSettings | None
    agent_has_files: bool
    # Its files are there, and it starts at boot.
    agent_is_whole: bool
    # None unless it is running, and does not hang.
    agent_state: AgentState | None


class Handover(TypedDict):
    """What a run tells the agent on its host."""

    owner: str
    accepts_hardware: bool
    # The run's history as text. None if the agent finds it where it publishes.
    history: Optional[str]
    # The keys of the agent's faults that the run has seen mended.
    ended: list[list[Optional[str]]]
