"""A fault lasts until it is seen mended, and the newer reading wins."""

import pytest

from tests.lab.expected import pollara_labels, requirement
from tests.lab.hosts import Card, Host, cards
from tests.lab.rdma_nics import Nic, nics

FAILS = {"card": "exit 1"}
HEALTH = "fabric.nicfleet/health"
CLASSES = {"fit": [requirement("fabric.health", "In", "ok")], "pair": [requirement("nic.count", "Gte", 2)]}


def host(second=None, first=None, **fields):
    return Host("h", [first or Card(), second or Card()], **fields)


@pytest.mark.parametrize(
    ("odd", "kind"),
    [(Card(listed=False), "card-unresponsive"), (Card(profile="default"), "cards-disagree")],
)
@pytest.mark.parametrize("blind", [{"nicctl": FAILS}, {"has_nicctl": False}])
def test_what_nicctl_showed_stays_until_nicctl_answers_through_any_other_fault(diary, odd, kind, blind):
    diary.run(host(odd), classes=CLASSES)
    labels = diary.state.labels
    assert diary.run(host(**blind), classes=CLASSES) == kind
    assert "ainic_accept_hardware" in diary.faults[0][1]
    diary.run(host(first=Card(driver=""), **blind), classes=CLASSES)
    assert diary.run(host(**blind), classes=CLASSES) == kind
    assert diary.state.labels == labels
    assert diary.run(host(), classes=CLASSES) == "ok"


@pytest.mark.parametrize(
    ("odd", "file"),
    [(Card(link_up=False), "operstate"), (Card(pcie_width=4), "current_link_width")],
)
def test_what_sysfs_showed_stays_while_that_file_cannot_be_read(diary, tmp_path, odd, file):
    kind = diary.run(host(odd, has_nicctl=False))
    unread = host(has_nicctl=False).build(tmp_path / "unread")
    next((unread.root / "sys/bus/pci/devices/0000:21:00.0").resolve().rglob(file)).unlink()
    assert diary.run(unread) == kind != "ok"
    assert diary.run(host(has_nicctl=False)) == "ok"


def test_a_fault_stays_while_another_hides_it(diary):
    diary.run(Host("h", nics=nics(2, rdma=False), gpus=1))
    diary.run(Host("h", nics=nics(2, driver=""), gpus=1))
    assert [kind for kind, _detail in diary.faults] == ["no-driver"] * 2 + ["no-rdma"] * 2
    diary.run(Host("h", nics=[Nic(), Nic(firmware="1")], gpus=1))
    assert diary.run(Host("h", nics=[Nic(), Nic(held_by_pod=True, exclusive=True)], gpus=1)) == "cards-disagree"


def test_a_link_that_only_nicctl_showed_as_down_needs_nicctl(diary):
    diary.run(host(Card(driver="", link_up=False)))
    assert diary.run(host(nicctl=FAILS)) == "link-down"


def test_a_label_that_names_a_fault_that_is_over_goes_while_health_is_unknown(diary, tmp_path):
    diary.run(host(Card(link_up=False)))
    unread = host().build(tmp_path / "unread")
    next(unread.root.glob("sys/devices/**/current_link_width")).unlink()
    assert (diary.run(unread), HEALTH in diary.state.labels) == (None, False)


@pytest.mark.parametrize(
    ("later", "state"),
    [([Card()], "too-few-cards"), ([Card(), Card(driver="vfio-pci")], "ok"), ([Card(), Card(serial="SPARE")], "ok")],
    ids=["gone", "lent", "replaced"],
)
def test_a_fault_ends_with_its_device(diary, later, state):
    diary.run(host(Card(listed=False)))
    assert diary.run(Host("h", later, nicctl=FAILS)) == state
    assert len(diary.faults) == (state != "ok")


def test_a_fault_follows_its_card_to_another_address(diary):
    diary.run(host(Card(listed=False, serial="B"), Card(serial="A")))
    diary.run(host(Card(serial="A"), Card(serial="B"), nicctl=FAILS))
    assert [fault["card"] for fault in diary.result["assessment"]["faults"]] == ["0000:11:00.0"]


@pytest.mark.parametrize("older", [Card(), Card(pcie_width=4), Card(firmware="2")])
def test_an_older_reading_leaves_labels_and_classes_alone_and_reports_the_nodes(diary, older):
    diary.run(host(Card(link_up=False), uptime=200), classes=CLASSES)
    state = diary.state
    assert diary.run(host(older, uptime=199), classes=CLASSES, node_labels={"rack": "r1"}) == "link-down"
    assert (diary.state.labels, diary.state.history) == ({**state.labels, "rack": "r1"}, state.history)
    assessment = diary.result["assessment"]
    assert assessment["labels"] == diary.state.labels
    assert {name: verdict["member"] for name, verdict in assessment["classes"].items()} == {"fit": False, "pair": True}


def test_a_changed_label_moves_the_stamp_although_the_history_is_the_same(diary):
    diary.run(host(uptime=100))
    diary.run(Host("h", cards(2, firmware="2"), uptime=300))
    diary.run(host(uptime=200))
    assert diary.state.labels == pollara_labels(2, firmware_version="2")


def test_a_cached_reply_of_nicctl_keeps_its_own_time(diary):
    diary.run(host(Card(listed=False), uptime=200))
    later = diary.facts_of(host(first=Card(link_up=False), uptime=300))
    diary.run({**later, "read_at": {"sysfs": 300, "nicctl": 199}})
    assert [kind for kind, _detail in diary.faults] == ["card-unresponsive", "link-down"]


@pytest.mark.parametrize(("nodes_boot", "state"), [("ours", "ok"), ("theirs", "link-down"), (None, "ok")])
def test_between_boots_that_of_the_node_wins(diary, nodes_boot, state):
    def in_boot(some, boot_id):
        facts = diary.facts_of(some)
        return {**facts, "identity": {**facts["identity"], "boot_id": boot_id}}

    diary.run(in_boot(host(Card(link_up=False), uptime=500), "the-irs"))
    diary.state = diary.state._replace(boot_id=nodes_boot)
    assert diary.run(in_boot(host(uptime=900 if state != "ok" else 10), "ours")) == state


def test_with_no_history_the_label_tells_what_a_failing_nicctl_may_not_clear(diary):
    diary.run(host(Card(listed=False)))
    diary.state = diary.state._replace(history="")
    assert [diary.run(host(nicctl=FAILS)), diary.run(host(nicctl=FAILS))] == ["card-unresponsive"] * 2
    assert diary.run(host()) == "ok"


@pytest.mark.parametrize("away", [{"driver": "vfio-pci"}, {"held_by_pod": True, "exclusive": True}])
def test_a_dead_port_does_not_turn_uncabled_when_the_other_card_is_away(diary, away):
    for fields in ({}, away):
        some = [Nic(speeds=("200G",) * 2, link_up=(True, False)), Nic(speeds=("200G",) * 2, **fields)]
        assert diary.run(Host("h", nics=some, gpus=8)) == "link-down"


def test_a_disagreement_ends_with_the_port_that_it_was_about(diary):
    diary.run(Host("h", [*cards(2, speeds=("200G",) * 2, profile="a"), Card(speeds=("100G",) * 4, profile="b")]))
    assert diary.run(Host("h", cards(3))) == "ok"


def test_a_device_of_unknown_kind_does_not_hide_that_a_link_is_mended(diary):
    states = [diary.run(host(Card(subsystem="5f01"), Card(link_up=up), has_nicctl=False)) for up in (False, True)]
    assert states == ["link-down", None]
