import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._publish.matching import Ids, Node, NodeIndex

ZEROS = "00000000-0000-0000-0000-000000000000"


def find(host_ids, names=("Node1",), **nodes):
    host = {"names": names, **dict(zip(("system_uuid", "machine_id", "boot_id"), host_ids))}
    found = NodeIndex([Node(name, "1", {}, {}, Ids.of(*ids), [], None) for name, ids in nodes.items()]).find(host)
    return found and found.name


@pytest.mark.parametrize(
    ("host", "node"),
    [
        (("AB-CD", "m1", "b1"), ("abcd", "m2", "b2")),
        (("u1", "m1", "b1"), ("u2", "m2", "b1")),
        ((None, "m1", "b1"), ("u2", "m1", "b2")),
        ((ZEROS, "m1", "b1"), ("u2", "m1", "b2")),
        (("u1", "m1", "b1"), ("", "", "")),
    ],
)
def test_the_same_machine(host, node):
    assert find(host, node1=node) == "node1"


@pytest.mark.parametrize(
    ("host", "node"),
    [
        (("u1", "clone", "b1"), ("u2", "clone", "b2")),
        ((None, "m1", ""), ("u2", "m2", "")),
        ((ZEROS, "m1", ""), (ZEROS, "m2", "")),
    ],
)
def test_another_machine(host, node):
    with pytest.raises(AinicError, match="node1 is another machine"):
        find(host, node1=node)


def test_names_go_in_order_and_before_ids():
    blank = ("", "", "")
    assert (
        find(("u", "m", "b"), names=["missing", "second", "third"], third=blank, second=blank, z=("u", "", ""))
        == "second"
    )


def test_ids_find_the_one_node():
    assert find(("u1", "clone", ""), a=("u1", "clone", ""), b=("u2", "clone", ""), node1=("u3", "clone", "")) == "a"
    assert find(("u1", "m1", ""), a=("", "m1", "")) == "a"
    assert find(("same", "m2", "b2"), a=("same", "m1", "b1"), b=("same", "m2", "b2")) == "b"
    assert find(("same", "m2", "b2"), a=("same", "m1", "b1")) is None
    assert find(("u1", "clone", ""), a=("u2", "clone", "")) is None
    with pytest.raises(AinicError, match="2 Nodes have this host's ID"):
        find((None, "clone", ""), a=("u1", "clone", ""), b=("u2", "clone", ""))


def test_a_shared_uuid_does_not_lead_away_from_the_named_node():
    assert find(("same", "m1", "b1"), node1=("same", "m1", "b1"), node2=("same", "m2", "b2")) == "node1"
