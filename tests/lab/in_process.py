"""A Node, its host's agent and runs, all in one process, so that a test can interleave them step by step.

The readers, the judge, the planner and the agent's loop are the real ones. The API server is a dictionary, the agent's
thread is replaced by calls, and a run is cut into the three moments at which it touches the host or the cluster.
"""

import copy
import functools
import json
import shutil
from types import SimpleNamespace
from typing import NamedTuple

from plugins.module_utils._agent.files import VERSION
from plugins.module_utils._agent.loop import Agent
from plugins.module_utils._agent.orders import agent_order, agent_stays
from plugins.module_utils._agent.outputs import OwnNode
from plugins.module_utils._packing import pack
from plugins.module_utils._publish.api import Api, ApiError, Reply
from plugins.module_utils._publish.sync import empty_result, sync
from plugins.module_utils._rules.desired import given_labels, plain_request
from plugins.module_utils._sources.discovery import NOT_ASKED, ask_devices, read_facts, scan_bus
from plugins.module_utils._sources.glance import Glance
from plugins.module_utils._sources.installed import HANDOVER_FILE, STATE_FILE
from plugins.plugin_utils._host_work import plan_hosts

from .hosts import Card, Host
from .outcomes import NOTHING_INSTALLED, READ, brief
from .rdma_nics import front_end

NAME, INTERFACE = "n0", "benic0p0"


class Hardware(NamedTuple):
    """Three cards, each with its own ways to fail, and a front-end NIC."""

    link_down: bool = False
    unlisted: bool = False
    no_driver: bool = False
    card_gone: bool = False


class Machines:
    """What the real readers make of each Hardware. Each is built only once."""

    def __init__(self, folder):
        self._folder = folder
        self._bus = functools.cache(self._build)
        self._replies = functools.cache(self._ask)
        self.facts = functools.cache(self._read)

    def _options(self, *name):
        root = self._folder / "-".join(str(int(flag)) for flag in name)
        return {"root": str(root), "nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}}

    def _build(self, hardware, nicctl_works):
        second = Card(listed=not hardware.unlisted, driver="" if hardware.no_driver else "ionic")
        some = [Card(link_up=not hardware.link_down), second, *([] if hardware.card_gone else [Card()])]
        options = self._options(*hardware, nicctl_works)
        nicctl = {} if nicctl_works else {"card": "exit 1"}
        Host(NAME, some, nics=[front_end()], gpus=1, nicctl=nicctl).build(options["root"])
        return scan_bus(options)

    def _ask(self, hardware, nicctl_works):
        return ask_devices(self._bus(hardware, nicctl_works), self._options(*hardware, nicctl_works))

    def _read(self, hardware, asked):
        """`asked` is the hardware when nicctl was asked and whether that worked, or None."""
        return read_facts(self._bus(hardware, True), self._replies(*asked) if asked else NOT_ASKED)


class Reading(NamedTuple):
    """What a writer went by, for the test to judge it."""

    owner: str
    time: float
    hardware: Hardware
    beside_agent: bool


class Nodes:
    """As much of the API server as the writers use."""

    def __init__(self):
        self.items, self.events, self._version = {}, {}, 0
        self.on_write = lambda name, before, after, reading: None

    def create(self, name, boot_id):
        metadata = {"name": name, "labels": {}, "annotations": {}}
        self.items[name] = {"kind": "Node", "metadata": metadata, "status": {"nodeInfo": {"bootID": boot_id}}}
        self.touch(name)

    def touch(self, name):
        self._version += 1
        self.items[name]["metadata"]["resourceVersion"] = str(self._version)

    def labels(self, name=NAME):
        return self.items[name]["metadata"]["labels"]

    def annotations(self, name=NAME):
        return self.items[name]["metadata"]["annotations"]

    def mark(self, text):
        self.annotations().pop("nicfleet/suspect", None)
        self.annotations().update({} if text is None else {"nicfleet/suspect": text})
        self.touch(NAME)

    def condition(self):
        return next(entry for entry in self.items[NAME]["status"]["conditions"] if entry["type"] == "FabricHealthy")

    def send(self, reading, method, path, _headers, body):
        if method == "POST":
            event = json.loads(body)
            is_new = self.events.setdefault(event["metadata"]["name"], event) is event
            return Reply(201 if is_new else 409, b'{"kind": "Status"}')
        name = path.partition("?")[0].removeprefix("/api/v1/nodes").removesuffix("/status").strip("/")
        if not name:
            return Reply(200, json.dumps({"kind": "List", "metadata": {}, "items": [*self.items.values()]}).encode())
        if name not in self.items:
            return Reply(404, b'{"kind": "Status"}')
        if method == "PATCH" and not self._patch(name, json.loads(body), reading):
            return Reply(409, b'{"kind": "Status"}')
        return Reply(200, json.dumps(self.items[name]).encode())

    def _patch(self, name, patch, reading):
        node = self.items[name]
        if patch["metadata"]["resourceVersion"] != node["metadata"]["resourceVersion"]:
            return False
        before = self.labels(name)
        for field in ("labels", "annotations"):
            merged = {**node["metadata"][field], **patch["metadata"][field]}
            node["metadata"][field] = {key: value for key, value in merged.items() if value is not None}
        for condition in patch.get("status", {}).get("conditions", []):
            others = [entry for entry in node["status"].get("conditions", []) if entry["type"] != condition["type"]]
            node["status"]["conditions"] = others + ([] if "$patch" in condition else [condition])
        self.touch(name)
        self.on_write(name, before, self.labels(name), reading)
        return True


class StepWatch:
    """Like Watch, but nicctl answers only when the test lets it."""

    is_stuck = False

    def __init__(self, world):
        self._world, self._question, self._reply, self._seen = world, None, None, None

    def refresh(self):
        self._seen = None

    def focus(self, _fabric):
        """The host's one other NIC never changes."""

    def forget_replies(self):
        self._question = self._reply = self._seen = None

    def answer(self):
        self._reply, self._question = self._question or self._reply, None

    def read(self):
        world = self._world
        seen = (world.hardware._replace(unlisted=False), world.drops)
        if seen != self._seen:
            works = world.nicctl_works and world.agents_nicctl_works
            self._seen, self._question = seen, ((world.hardware, works), world.uptime)
        asked, asked_at = self._reply or (None, None)
        world.on_glance()
        return world.facts(asked, asked_at), Glance(None, [], {INTERFACE: world.drops})


class World:
    def __init__(self, machines, root, peers=0):
        self.machines, self.root, self.nodes = machines, root, Nodes()
        self.hardware, self.drops = Hardware(), 0
        self.nicctl_works = self.agents_nicctl_works = self.agent_reaches_api = True
        self.time, self.uptime, self.boots = 0, 1000, 0
        self.settings = self.agent = self.watch = None
        self.on_glance = lambda: None
        self.peers = [f"peer{number}" for number in range(peers)]
        (root / "proc/sys/kernel/random").mkdir(parents=True)
        (root / STATE_FILE[1:]).parent.mkdir(parents=True)
        self._show_boot()
        for name in (NAME, *self.peers):
            self.nodes.create(name, self.boot_id if name == NAME else name)

    @property
    def boot_id(self):
        return f"boot{self.boots}"

    def _show_boot(self):
        (self.root / "proc/sys/kernel/random/boot_id").write_text(self.boot_id)
        self.pass_time(0)

    def pass_time(self, seconds):
        self.time += seconds
        self.uptime += seconds
        (self.root / "proc/uptime").write_text(f"{self.uptime} 0")

    def change(self, **fields):
        self.drops += bool(fields.get("link_down") and not self.hardware.link_down)
        self.hardware = self.hardware._replace(**fields)

    def reboot(self, keeps_run=False):
        self.boots, self.uptime = self.boots + 1, 20
        self._show_boot()
        if not keeps_run:
            self._wipe_state()
        self.nodes.items[NAME]["status"]["nodeInfo"]["bootID"] = self.boot_id
        self.nodes.touch(NAME)
        self.restart_agent()

    def _wipe_state(self):
        folder = (self.root / STATE_FILE[1:]).parent
        shutil.rmtree(folder)
        folder.mkdir()

    def facts(self, asked, asked_at):
        identity = {"names": [NAME], "system_uuid": None, "machine_id": None, "boot_id": self.boot_id}
        read_at = {"sysfs": self.uptime, "nicctl": asked_at}
        return {**self.machines.facts(self.hardware, asked), "identity": identity, "read_at": read_at}

    def reading(self, owner):
        return Reading(owner, self.time, self.hardware, self.agent is not None)

    def restart_agent(self):
        self.agent = None
        if self.settings:
            self.watch, node = StepWatch(self), OwnNode(str(self.root), self.settings)
            node._kubelet = lambda: SimpleNamespace(node_name=lambda: NAME, send=self._send_as_agent)
            self.agent = Agent(self.settings, self.watch, node)
            self.tick(answers=False)

    def _send_as_agent(self, *request):
        if not self.agent_reaches_api:
            raise ApiError("Cannot reach the API server")
        return self.nodes.send(self.reading(self.settings["owner"]), *request)

    def tick(self, answers=True):
        if self.agent:
            self.agent._retry_at = 0  # Its pauses are in real seconds.
            self.agent.tick()
            if answers:
                self._await_events()
                self.watch.answer()
                self.agent.tick()
            self._await_events()

    def _await_events(self):
        if sender := self.agent._announcer._sender:
            sender.join()

    def wait(self, seconds, step=20):
        for _step in range(seconds // step):
            self.pass_time(step)
            self.tick()

    def installed(self):
        state = json.loads((self.root / STATE_FILE[1:]).read_text()) if self.agent else None
        return {**NOTHING_INSTALLED, "agent": self.settings, "agent_is_whole": True, "agent_state": state}

    def start_run(self, rules, **options):
        """A generator, whose steps are: read the host, write the Node, update the host."""
        steps = self._run(rules, **options)
        next(steps)
        return steps

    def run(self, rules, **options):
        """Return the host's result."""
        return list(self.start_run(rules, **options))[-1]

    def _run(self, rules, owner="default", agent=None, output="node", allowed=(), with_peers=False, **fields):
        reading, installed = self.reading(owner), copy.deepcopy(self.installed())
        facts = self.facts((self.hardware, self.nicctl_works), self.uptime)
        discovery = {"root": str(self.root)}
        settings = {"version": VERSION, "owner": owner, "output": "node", "discovery": discovery, "policy": rules}
        order = agent_order({**settings, "kubeconfig": None, "node_names": []}, installed, agent)
        fields.update(installed=installed, agent_stays=agent_stays(order, installed), output=output)

        def request(name, packed, identity):
            asked = {**plain_request(owner, given_labels({})), "host": name, "brief": packed, "allowed": allowed}
            return {**asked, "identity": identity, "needs_witness": False, "conditions": "left"}

        requests = [request(NAME, brief(facts, rules, **fields), facts["identity"])]
        for name in self.peers if with_peers else ():
            sound = self.machines.facts(Hardware(), (Hardware(), True))
            identity = {**facts["identity"], "names": [name], "boot_id": name}
            requests.append(request(name, brief({**sound, "identity": identity}, rules), identity))
        yield

        batch = {"countable": True, "earlier": [], "witnessed": False, "inventory_size": 0}
        cluster = empty_result()
        if output:
            api = Api(functools.partial(self.nodes.send, reading), 0)
            sync(api, {"mode": "write", "batch": batch, "requests": requests}, cluster)
        work = {"root": str(self.root), "installed": pack(installed), "writes_file": False, "agent": order}
        report = {**READ, "request": requests[0], "target": output, "host_work": work}
        outcome = {"report": report, "result": cluster["results"].get(NAME)}
        job = plan_hosts({NAME: outcome}, batch)[0].get(NAME)
        yield

        if job and job["handover"]:
            (self.root / HANDOVER_FILE[1:]).write_text(json.dumps(job["handover"]))
        if job and job["agent"]:
            self.settings = job["agent"]["settings"]
            if not self.settings:
                self._wipe_state()
            self.restart_agent()
        yield outcome["result"]
