import pytest

from plugins.module_utils._errors import BatchError
from plugins.module_utils._rules.class_keys import KEYS
from plugins.module_utils._rules.class_syntax import parse_classes
from tests.lab.expected import requirement
from tests.lab.hosts import Card, Host, cards
from tests.lab.outcomes import judged

LABELS = {"rack": "r1", "row": "12", "empty": ""}


def verdict(facts, *requirements):
    return judged(facts, {"c": list(requirements)}, node_labels=LABELS).assessment["classes"]["c"]


def member(facts, *words):
    return verdict(facts, requirement(*words))["member"]


def test_each_operator_and_key(read):
    facts = read(Host("h", [Card(vfs=1), Card(speeds=("100G",), profile="default")], gpus=8))
    facts["hardware"]["cpu_architecture"] = "x86_64"
    holding_and_failing = [
        (("nic.count", "In", 1, 2), ("nic.count", "In", 1, 3)),
        (("nic.count", "NotIn", 1), ("nic.count", "NotIn", "2")),
        (("nic.count", "Gt", 1), ("nic.count", "Gt", 2)),
        (("nic.count", "Lt", 10), ("nic.count", "Lt", 2)),
        (("nic.count", "Gte", 2), ("nic.count", "Gte", 10)),
        (("nic.count", "Lte", 2), ("nic.count", "Lte", 1)),
        (("nic.profile", "Exists"), ("nic.profile", "DoesNotExist")),
        (("nic.profile", "In", "default", "pf1_vf1"), ("nic.profile", "In", "default")),
        (("nic.profile", "NotIn", "other"), ("nic.profile", "NotIn", "default")),
        (("nic.product-name", "In", "POLLARA 1x400G QSFP112"), ("nic.product-name", "In", "POLLARA")),
        (("nic.port-speed", "Gte", "25G"), ("nic.port-speed", "Gte", "400G")),
        (("nic.port-speed-mbps", "In", 100000), ("nic.bandwidth-mbps", "Gt", 500000)),
        (("nic.driver-version", "Gt", "25.6.3"), ("nic.vf-count", "Gt", 1)),
        (("nic.rdma", "Exists"), ("nic.rdma", "In", False)),
        (("cpu.count", "In", 64), ("cpu.architecture", "In", "arm64")),
        (("cpu.architecture", "In", "amd64"), ("cpu.architecture", "NotIn", "x86_64")),
        (("memory.gib", "Gte", 1024), ("memory.gib", "Gt", 1024)),
        (("disk.count", "In", 2), ("disk.total-gb", "Gt", 7680)),
        (("gpu.vendor", "In", "AMD"), ("gpu.count", "Lt", 8)),
        (("label.rack", "In", "r1"), ("label.rack", "NotIn", "r1")),
        (("label.row", "Gt", 9), ("label.rack", "Gt", 9)),
        (("label.empty", "Exists"), ("label.other", "Exists")),
        (("label.other", "NotIn", "x"), ("label.other", "Lt", 1)),
    ]
    for holding, failing in holding_and_failing:
        assert (member(facts, *holding), member(facts, *failing)) == (True, False), (holding, failing)


@pytest.mark.parametrize(("builds", "expected"), [((9,), False), ((45,), True), ((147,), True), ((147, 9), False)])
def test_builds_order_numerically_and_the_oldest_decides(read, builds, expected):
    facts = read(Host("h", [Card(firmware=f"1.117.5-a-{build}") for build in builds]))
    assert member(facts, "nic.firmware-version", "Gte", "1.117.5-a-45") is expected


def test_a_host_without_cards_meets_no_per_card_requirement(read):
    facts = read(Host("h"))
    for words in (
        ("nic.firmware-version", "Gte", "1"),
        ("nic.rdma", "Exists"),
        ("nic.count", "Exists"),
        ("gpu.vendor", "In", "amd"),
    ):
        assert member(facts, *words) is False
    assert member(facts, "nic.count", "Lt", 1) is member(facts, "gpu.count", "DoesNotExist") is True


def test_what_a_vm_cannot_see_is_not_taken_for_absent(read):
    facts = read(Host("h", cards(2), vm=True))
    assert member(facts, "nic.profile", "NotIn", "x") is member(facts, "nic.count", "DoesNotExist") is False
    for key in ("nic.firmware-version", "fabric.firmware-version"):
        assert [member(facts, key, "Gte", f"1.117.5-a-{build}") for build in (45, 77)] == [True, False]
    assert member(facts, "nic.driver-name", "In", "ionic") is True


def test_unknown_is_undecided_unless_something_else_is_missed(read):
    facts = read(Host("h", cards(2), has_nicctl=False))
    unknown = requirement("nic.profile", "NotIn", "x")
    assert verdict(facts, unknown)["member"] is None
    assert verdict(facts, unknown, requirement("nic.count", "Gte", 8)) == {
        "member": False,
        "unmet": [
            {"key": "nic.profile", "operator": "NotIn", "values": ["x"], "found": [None], "met": None},
            {"key": "nic.count", "operator": "Gte", "values": ["8"], "found": ["2"], "met": False},
        ],
    }


def test_an_rdma_device_that_a_pod_may_hold_is_unknown(read):
    assert member(read(Host("h", [Card(), Card(held_by_pod=True, exclusive=True)])), "nic.rdma", "Exists") is None
    assert member(read(Host("h", [Card(rdma=False)])), "nic.rdma", "Exists") is False


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ([requirement("nic.cuont", "Gte", 8)], "Did you mean nic.count"),
        ([requirement("nic.count", "gte", 8)], "Did you mean Gte"),
        ([requirement("nic.count", ">=", 8)], "Use one of In, NotIn"),
        ([{"key": "nic.count", "operator": "Gte", "value": 8}], "Did you mean values"),
        ([requirement("nic.count", "Gte", 1, 2)], "exactly one value"),
        ([requirement("nic.count", "Exists", 1)], "no values"),
        ([requirement("nic.count", "In")], "1 to 200 values"),
        ([requirement("memory.gib", "Gte", "1TiB")], "such as 8"),
        ([requirement("nic.port-speed", "Gte", 400)], "such as 400G"),
        ([requirement("nic.firmware-version", "Gte", 1.11)], "in quotes"),
        ([requirement("nic.profile", "Gt", "a")], "has no order"),
        ([requirement("nic.rdma", "In", "yes")], "never 'yes'"),
        ([requirement("gpu.vendor", "In", "nvida")], "Did you mean nvidia"),
        (["nic.count >= 8"], "write it as"),
        ([], "1 to 50 requirements"),
    ],
)
def test_a_mistake_names_its_place(written, message):
    with pytest.raises(BatchError, match=rf"ainic_classes\.c.*{message}"):
        parse_classes({"c": written})


def test_names_and_limits():
    rule = [requirement("nic.count", "Exists")]
    with pytest.raises(BatchError, match="illegal name"):
        parse_classes({"big jobs": rule})
    with pytest.raises(BatchError, match="the limit is 200"):
        parse_classes({f"c{number}": rule for number in range(201)})


def test_a_choice_that_is_accepted_in_any_case_also_matches_in_any_case(read):
    facts = read(Host("h", cards(1), gpus=1))
    for name, key in KEYS.items():
        assert not key.choices or member(facts, name, "In", *map(str.upper, key.choices)), name
