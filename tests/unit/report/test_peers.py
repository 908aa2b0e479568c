import pytest

from plugins.plugin_utils._report.audit import build_report
from tests.lab.hosts import Card, Host, cards
from tests.lab.outcomes import audited
from tests.lab.rdma_nics import nics

TWO_PORTS = ("200G", "200G")


def server(some=None, **fields):
    return Host("h", cards(4) if some is None else some, **{"gpus": 4, **fields})


@pytest.fixture
def told(read):
    def findings_and_notes(odd, usual=None, peers=3, **rules):
        outcomes = dict.fromkeys((f"peer{number}" for number in range(peers)), audited(read(usual or server())))
        report = build_report({**outcomes, "odd": audited(read(odd), **rules)}, [])
        assert {finding["host"] for finding in report["findings"]} <= {"odd"}
        findings = [one["detail"] if one["kind"] == "unlike-peers" else one["kind"] for one in report["findings"]]
        return findings, [note["detail"] for note in report["notes"] if note["kind"] == "unlike-peers"]

    return findings_and_notes


@pytest.mark.parametrize(
    ("odd", "detail"),
    [
        (server(cards(3)), "3 cards, where 3 of 4 peers have 4"),
        (server(gpus=3), "3 GPUs, where 3 of 4 peers have 4"),
        (server(gpus=0), "0 GPUs, where 3 of 4 peers have 4"),
        (server([]), "0 cards, where 3 of 4 peers have 4"),
        (server(cards(4, speeds=("200G",))), "Links of 200G, where 3 of 4 peers have 400G"),
        (server(cards(4, mtu=1500)), "An MTU of 1500, where 3 of 4 peers have 9000"),
        (server([*cards(3), Card(mtu=4200)]), "An MTU of 4200, where 3 of 4 peers have 9000"),
        (server(gpus=3, product_name=""), "3 GPUs, where 3 of 4 peers have 4"),
    ],
)
def test_less_than_its_peers_is_a_finding(told, odd, detail):
    assert told(odd) == ([detail], [])


def test_a_plane_that_was_never_cabled_and_another_vendors_slow_links(told):
    half, whole = (server(cards(4, speeds=TWO_PORTS, link_up=(True, second))) for second in (False, True))
    assert told(half, whole)[0] == ["4 links, where 3 of 4 peers have 8"]
    slow, usual = (server([], nics=nics(4, speeds=(speed,))) for speed in ("200G", "400G"))
    assert told(slow, usual)[0] == ["Links of 200G, where 3 of 4 peers have 400G"]


def test_a_fault_of_one_card_does_not_hide_what_the_whole_host_lacks(told):
    half = server(cards(4, speeds=TWO_PORTS, link_up=(True, False)))
    half.cards[0].link_up = False
    assert told(half, server(cards(4, speeds=TWO_PORTS)))[0] == ["link-down", "4 links, where 3 of 4 peers have 8"]
    slow = "Links of 200G, where 3 of 4 peers have 400G"
    for odd, fault in (
        (Card(speeds=("200G",), running="100G"), "link-slow"),
        (Card(speeds=("100G",)), "cards-disagree"),
    ):
        assert told(server([*cards(3, speeds=("200G",)), odd]))[0] == [fault, slow]


def test_other_software_is_a_note(told):
    odd = server(cards(4, firmware="1.2", profile="default"), driver_version="26.1")
    findings, notes = told(odd)
    assert (findings, [note.partition(",")[0] for note in notes]) == (
        [],
        ["Firmware 1.2", "Driver 26.1", "Profile default"],
    )


@pytest.mark.parametrize(
    "odd",
    [
        server(cards(5), gpus=5),
        server(gpus=3, product_name="SIM-3G"),
        server(cards(3), gpu_id="10de:2330"),
        server([], nics=nics(3)),
        server([*cards(3), Card(driver="vfio-pci", link_up=False)]),
        server(cards(4, held_by_pod=True)),
        server([], gpus=0),
        server(gpus=0, product_name=""),
    ],
)
def test_more_or_another_kind_of_machine_is_nothing(told, odd):
    assert told(odd)[0] == []


def test_it_takes_three_peers_and_more_than_half(told, read):
    assert told(server(gpus=3), peers=2) == ([], [])
    outcomes = {f"n{number}": audited(read(server(gpus=3 + number % 2))) for number in range(6)}
    assert build_report(outcomes, [])["findings"] == []


@pytest.mark.parametrize(
    ("odd", "rules", "left"),
    [
        (server([*cards(3), Card(link_up=False)]), {}, ["link-down"]),
        (server([*cards(3), Card(link_up=False)]), {"ignored_faults": ["link-down"]}, []),
        (server([*cards(3), Card(link_up=False)]), {"expected_links": 3}, []),
        (server([*cards(3), Card(listed=False)]), {}, ["card-unresponsive"]),
        (server([*cards(3), Card(mtu=1500)]), {}, ["cards-disagree"]),
        (server(cards(3)), {"expected_count": 4}, ["too-few-cards"]),
        (server(cards(3)), {"expected_count": 3}, []),
        (server(gpus=3), {"ignored_faults": ["too-few-gpus"]}, []),
    ],
)
def test_what_a_fault_or_an_expectation_covers_is_not_told_again(told, odd, rules, left):
    assert told(odd, **rules)[0] == left
