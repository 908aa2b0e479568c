"""Bring the feature file up to date on the host itself, for the nfd_labels module and the timer."""

from __future__ import annotations

import json
import sys
from typing import Literal, NamedTuple, TypedDict

from .._atomic import update_file
from .._errors import AinicError
from .._model import DiscoveryOptions, Policy, Request
from .._rules.desired import given_labels, judge
from .._sources.discovery import discover
from .._sources.installed import FEATURE_FILE, nfd_path, read_installed
from .nfd_file import format_nfd_file, only_measured, parse_nfd_file
from .plan import State, find_losses, make_plan


class HostSettings(TypedDict):
    owner: str
    discovery: DiscoveryOptions
    # None when all is to be removed.
    policy: Policy | None


class Refresh(NamedTuple):
    before: State
    after: State
    notes: list[str]
    nicctl_error: str | None

    def write(self, settings: HostSettings, really: bool = True) -> bool:
        path = nfd_path(settings["discovery"]["root"], settings["owner"])
        return update_file(path, format_nfd_file(self.after, settings["owner"]).encode() or None, really)


def plan_refresh(settings: HostSettings, state: Literal["present", "absent"], only_false: bool = False) -> Refresh:
    owner, policy = settings["owner"], settings["policy"]
    before = parse_nfd_file(read_installed(settings["discovery"]["root"], owner)["nfd_file"], owner)
    facts = discover(settings["discovery"]) if policy and state == "present" else None
    judgement = judge(facts, policy) if facts and policy else None
    desired = only_measured(judgement.desired) if judgement else given_labels({})
    request: Request = {"host": "", "owner": owner, "state": state, "desired": desired, "allowed": []}
    losses = find_losses(before, request)
    plan = make_plan(before, request, losses.keys - losses.unasked if only_false else losses.keys)
    return Refresh(
        before, plan.applied_to(before), judgement.notes if judgement else [], facts["nicctl_error"] if facts else None
    )


def timer_main(settings_json: str) -> None:
    settings = json.loads(settings_json)
    try:
        # A label that is no longer asked for is the playbook's to remove, or to hold back.
        plan_refresh(settings, "present", only_false=True).write(settings)
    except AinicError as error:
        sys.stderr.write(f"{FEATURE_FILE} is left as it is: {error}\n")
        raise SystemExit(1) from None
