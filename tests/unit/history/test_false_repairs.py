"""Ways in which a broken host could pass for mended, or a mended one stay out."""

import pytest

from plugins.module_utils._history.recall import Past
from plugins.module_utils._publish.batch import Case
from plugins.module_utils._publish.nfd_file import FileStore, format_nfd_file, parse_nfd_files
from plugins.module_utils._publish.plan import State
from plugins.module_utils._rules.desired import given_labels, plain_request
from plugins.module_utils._rules.judge import Writer, judge
from plugins.module_utils._rules.survey import Recent
from plugins.module_utils._sources.discovery import ask_devices, read_facts, scan_bus
from plugins.module_utils._sources.installed import read_nfd_files
from tests.lab.expected import requirement
from tests.lab.hosts import Card, Gpu, Host, cards
from tests.lab.outcomes import NOTHING_INSTALLED, POLICY, brief, policy
from tests.lab.rdma_nics import Nic

HEALTH, FIT = "fabric.nicfleet/health", "class.nicfleet/fit"
CLASSES = {"fit": [requirement("fabric.health", "In", "ok")]}
IN_POD, OFF = {"held_by_pod": True}, {"switched_off": True}
NICCTL_FAILS = {"card": "exit 1"}


def server(make, first, uptime=10000, **all_cards):
    some = [make(**{**all_cards, **first}), make(**all_cards)]
    return Host("h", **{"nics" if make is Nic else "cards": some}, gpus=2, uptime=uptime)


def case_of(facts, state, owner="default", has_class=True, node_labels=None, **fields):
    rules = policy(CLASSES if has_class else {}, node_labels=node_labels or {})
    request = {**plain_request(owner, given_labels({})), "brief": brief(facts, rules, **fields)}
    case = Case.of(request, state, 0)
    case.allow_all()
    return case


@pytest.mark.parametrize("make", [Card, Nic])
@pytest.mark.parametrize("hiding", [OFF, {**IN_POD, "exclusive": True}], ids=["given back", "taken whole"])
@pytest.mark.parametrize(("broken", "kind"), [({"link_up": False}, "link-down"), ({"running": "100G"}, "link-slow")])
def test_a_pod_mends_no_cable(diary, make, hiding, broken, kind):
    diary.run(server(make, IN_POD))
    diary.run(server(make, {}))
    assert diary.run(server(make, broken)) == kind
    assert diary.run(server(make, {**broken, **hiding})) == kind
    assert diary.run(server(make, {})) == "ok"
    assert diary.run(server(make, hiding)) == "ok"


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_pod_mends_no_link_that_only_nicctl_shows_down(diary, exclusive):
    in_pod = {**IN_POD, "exclusive": exclusive}
    assert diary.run(server(Card, {"nicctl_up": False})) == "link-down"
    assert diary.run(server(Card, {"nicctl_up": False, **in_pod})) == "link-down"
    assert diary.run(server(Card, {})) == "ok"
    assert diary.run(server(Card, {"nicctl_up": False, **in_pod})) == "ok"


def test_nor_does_one_that_takes_the_port_just_after_nicctl_has_answered(diary, tmp_path):
    host = server(Card, {"nicctl_up": False}).build(tmp_path / "host")
    assert diary.run(host) == "link-down"
    options = {"root": str(host.root), "nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}}
    replies = ask_devices(scan_bus(options), options)
    host.cards[0].held_by_pod = True
    host.build()
    assert diary.run(read_facts(scan_bus(options), replies)) == "link-down"


@pytest.mark.parametrize("make", [Card, Nic])
@pytest.mark.parametrize("ignored", [[], ["port-disabled"]])
def test_switching_a_port_off_mends_no_cable(diary, make, ignored):
    dead = {"link_up": False}
    hosts = [server(make, {}), server(make, dead), server(make, {**dead, **OFF})]
    hosts += [server(make, {**dead, **OFF, "held_by_pod": False}, **IN_POD), server(make, {})]
    assert [diary.run(host, ignored_faults=ignored) for host in hosts] == ["ok", *["link-down"] * 3, "ok"]


def test_a_dead_port_may_be_switched_off_once_fewer_links_are_expected(diary):
    assert diary.run(server(Card, {"link_up": False})) == "link-down"
    assert diary.run(server(Card, {"link_up": False, **OFF}), expected_links=1) == "ok"


@pytest.mark.parametrize("make", [Card, Nic])
def test_pods_do_not_make_up_the_expected_links(diary, make):
    half = {"speeds": ("200G", "200G"), "link_up": (True, False)}
    states = [half, {**half, **IN_POD, "exclusive": True}, {**half, **OFF}, {**half, "link_up": True}]
    healths = [diary.run(server(make, {}, **state), expected_links=4) for state in states]
    assert healths == [*["link-down"] * 3, "ok"]


@pytest.mark.parametrize("make", [Card, Nic])
def test_nor_does_a_port_with_no_cable_that_a_pod_once_had(diary, make):
    def host(first, **others):
        return server(make, first, **{"speeds": ("200G", "200G"), "link_up": (True, False), **others})

    whole = {**IN_POD, "exclusive": True}
    dead_beside = {"link_up": False, "held_by_pod": False, "exclusive": False, "switched_off": False}
    assert diary.run(host({}), expected_links=2) == "ok"
    for others in (whole, whole, OFF):
        assert diary.run(host(dead_beside, **others), expected_links=2) == "link-down"
    assert diary.run(host({}), expected_links=2) == "ok"


@pytest.mark.parametrize("hiding", [OFF, {**IN_POD, "exclusive": True}], ids=["given back", "taken whole"])
def test_links_that_were_up_need_no_proof_when_too_many_were_expected(diary, hiding):
    diary.run(server(Card, {}), expected_links=2)
    diary.run(server(Card, IN_POD), expected_links=2)
    healths = [diary.run(server(Card, {}, **hiding), expected_links=count) for count in (2, 4, 2)]
    assert healths == ["ok", "link-down", "ok"]


@pytest.mark.parametrize(("seconds", "health"), [(1, "ok"), (20, "link-down")])
def test_a_port_that_the_agent_catches_leaving_its_pod_has_no_dead_cable(diary, seconds, health):
    diary.run(server(Nic, IN_POD))
    assert diary.run(server(Nic, {**IN_POD, "link_up": False})) == "link-down"
    back = diary.facts_of(server(Nic, OFF, uptime=10000 + seconds))
    agent = Writer(is_agent=True, recent=Recent(moving=[(back["other_rdma_nics"][0]["pci_address"], 0)]))
    assert judge(back, POLICY, Past(diary.state.history), agent, diary.now).assessment["health"] == health


@pytest.mark.parametrize(("seconds", "health"), [(1, "port-disabled"), (20, "link-down")])
def test_nor_has_one_that_it_catches_being_switched_off(diary, seconds, health):
    assert diary.run(server(Nic, {"link_up": False})) == "link-down"
    off = diary.facts_of(server(Nic, OFF, uptime=10000 + seconds))
    agent = Writer(is_agent=True)
    assert judge(off, POLICY, Past(diary.state.history), agent, diary.now).assessment["health"] == health


@pytest.mark.parametrize(("before", "ignored"), [(IN_POD, []), ({}, ["port-disabled"])])
def test_but_it_forgives_none_where_that_would_open_the_node(diary, before, ignored):
    diary.run(server(Nic, before), ignored_faults=ignored)
    assert diary.run(server(Nic, {"link_up": False}), ignored_faults=ignored) == "link-down"
    off = diary.facts_of(server(Nic, OFF, uptime=10001))
    agent = Writer(is_agent=True)
    assert judge(off, POLICY, Past(diary.state.history), agent, diary.now).assessment["health"] == "link-down"


def test_accepting_a_host_whose_ports_pods_gave_back_makes_it_ok(diary):
    diary.run(server(Card, {"link_up": False}, **IN_POD))
    assert diary.run(server(Card, {}, **OFF)) == "link-down"
    assert diary.run(server(Card, {}, **OFF), accept=True) == "ok"
    diary.run(server(Card, {}), accept=True)
    assert diary.run(server(Card, OFF)) == "port-disabled"


@pytest.mark.parametrize(
    ("odd", "health"),
    [
        ({}, "ok"),
        ({"link_up": False}, "link-down"),
        ({"all_ones": True}, "card-unresponsive"),
        ({"driver": ""}, "no-driver"),
    ],
)
def test_cards_that_only_nicctl_has_identified_are_still_judged_while_it_fails(diary, odd, health):
    diary.run(Host("h", cards(2, subsystem="5f01")), classes=CLASSES)
    before = diary.state.labels
    broken = Host("h", [Card(subsystem="5f01", **odd), Card(subsystem="5f01")], nicctl=NICCTL_FAILS)
    assert diary.run(broken, classes=CLASSES) == health
    assert (FIT in diary.state.labels, diary.state.labels == before) == (not odd, not odd)


@pytest.mark.parametrize("order", [{"accept": True}, {"fabric": ["1dd8:1002"]}])
def test_a_fresh_start_while_nicctl_fails_still_knows_those_cards(diary, order):
    diary.run(Host("h", cards(2, subsystem="5f01")))
    broken = Host("h", [Card(subsystem="5f01", link_up=False), Card(subsystem="5f01")], nicctl=NICCTL_FAILS)
    assert diary.run(broken, **order) == "link-down"


@pytest.mark.parametrize("blind", [{"nicctl": NICCTL_FAILS}, {"has_nicctl": False}], ids=["fails", "is missing"])
def test_a_host_is_not_accepted_while_only_nicctl_could_tell_its_new_card(diary, blind):
    def host(first, second, **fields):
        return Host("h", [Card(subsystem="5f01", **first), Card(subsystem="5f01", **second)], **fields)

    diary.run(host({}, {}))
    diary.run(host({"serial": "NEW"}, {}, **blind), accept=True)
    assert "The hardware is not accepted" in diary.result["error"]
    assert diary.run(host({"serial": "NEW"}, {"link_up": False}, **blind)) == "link-down"


@pytest.mark.parametrize("unreadable", ['{"version":2}', "junk"])
def test_a_host_that_is_not_accepted_keeps_its_unreadable_history(diary, unreadable):
    diary.state = diary.state._replace(history=unreadable)
    diary.run(Host("h", cards(2, subsystem="5f01"), gpus=2, nicctl=NICCTL_FAILS), accept=True)
    assert "The hardware is not accepted" in diary.result["error"]
    assert diary.state.history == unreadable


def test_nouveau_is_no_driver_for_a_job(diary):
    diary.run(Host("h", gpus=[Gpu(driver="nouveau")], gpu_id="10de:2330"))
    assert diary.state.labels["gpu.nicfleet/health"] == "no-driver"


@pytest.mark.parametrize(("count", "error"), [(2, None), (1, "too-few-cards cannot be written")])
def test_a_fault_that_must_wait_for_the_kubelet_fails_its_host(diary, count, error):
    before = diary.facts_of(Host("h", cards(2)))
    diary.state = diary.state._replace(boot_id=before["identity"]["boot_id"].replace("-", ""))
    diary.run(before)
    after = diary.facts_of(Host("h", cards(count), uptime=60))
    diary.run({**after, "identity": {**after["identity"], "boot_id": "next"}})
    assert error in diary.result["error"] if error else diary.result["error"] is None


def test_a_flapping_that_only_its_label_tells_of_gets_its_ten_minutes(diary):
    diary.state = diary.state._replace(labels={HEALTH: "link-flapping"})
    healths = [diary.run(Host("h", cards(2), uptime=uptime)) for uptime in (1000, 1590, 1610)]
    assert healths == ["link-flapping", "link-flapping", "ok"]


def test_the_history_follows_from_the_nfd_file_to_the_node(diary):
    diary.run(Host("h", cards(2)))
    installed = {**NOTHING_INSTALLED, "nfd_files": {"default": format_nfd_file(diary.state, "default")}}
    case = case_of(diary.facts_of(Host("h", cards(1))), State({}, {}, of_node=True), installed=installed)
    assert case.plan.changes[HEALTH]["after"] == "too-few-cards"
    assert "too-few-cards" in case.plan.history


@pytest.fixture
def run(diary, tmp_path):
    """Run an owner with the NFD output. Return what the file of the owner team says."""

    def as_owner(owner, host, **fields):
        store = FileStore(str(tmp_path / "root"), owner, None)
        store.write(case_of(diary.facts_of(host), store.read(), owner, output="nfd", **fields).plan)
        labels = parse_nfd_files(read_nfd_files(str(tmp_path / "root")), "team").labels
        return labels[HEALTH], FIT in labels

    return as_owner


@pytest.mark.parametrize("has_run_before", [False, True])
def test_with_nfd_a_fault_takes_a_class_that_only_another_file_has(run, has_run_before):
    broken = Host("h", [Card(link_up=False), Card()])
    run("team", Host("h", cards(2)))
    if has_run_before:
        run("default", broken, has_class=False)
    assert run("default", broken) == ("link-down", False)


def test_with_nfd_one_owners_override_stays_out_of_anothers_file(run):
    run("team", Host("h", cards(2)))
    assert run("default", Host("h", cards(2)), node_labels={HEALTH: "mine"}) == ("ok", True)


def test_on_a_node_an_override_of_what_another_owner_discovers_is_refused(diary):
    diary.run(Host("h", cards(2)), owner="team")
    case = case_of(diary.facts_of(Host("h", cards(2))), diary.state, node_labels={"amd.com/nic.product-name": "mine"})
    assert "belongs to the owner team" in case.error


@pytest.mark.parametrize("refused", ["amd.com/nic.product-name", "kubernetes.io/os"])
def test_a_refused_label_keeps_no_broken_host_in_its_class(diary, refused):
    diary.run(Host("h", cards(2)), classes=CLASSES, node_labels={"rack": "r1"}, properties=["fabric.*"])
    diary.run(Host("h", cards(2)), owner="team")
    broken = diary.facts_of(Host("h", [Card(link_up=False), Card()]))
    case = case_of(broken, diary.state._replace(of_node=True), node_labels={refused: "mine", "row": "new"})
    result = case.result("h")
    assert {key: change["after"] for key, change in result["changes"].items()} == {HEALTH: "link-down", FIT: None}
    assert result["error"].startswith(refused)
    assert case.plan.history is None
    assert "rack" in case.plan.applied_to(diary.state).record_of("default").keys


def test_with_nfd_no_owners_file_goes_on_saying_ok(run):
    run("team", Host("h", cards(2)))
    run("default", Host("h", cards(2)))
    # That one owner drops the class is no reason for the other to lose it.
    assert run("default", Host("h", cards(2)), has_class=False) == ("ok", True)
    run("default", Host("h", cards(2)))
    assert run("default", Host("h", [Card(link_up=False), Card()])) == ("link-down", False)
