import pytest

from plugins.module_utils._cluster.matching import Identity, Node
from plugins.module_utils._cluster.plan import plan_node
from plugins.module_utils._errors import AinicError

ANNOTATION = "nicfleet/managed-labels"
HOST = {
    "state": "present",
    "labels": {},
    "keep": [],
    "remove": [],
    "catalog_domain": "amd.com",
    "kubespray_spellings": {},
}


def node(labels, annotation=None):
    return Node("n", "1", labels, {ANNOTATION: annotation} if annotation else {}, Identity.of(None, None, None))


def apply(before, **host):
    plan = plan_node(before, {**HOST, **host})
    merged = [{**before.labels, **plan.labels}, {**before.annotations, **plan.annotations}]
    labels, annotations = ({key: value for key, value in items.items() if value is not None} for items in merged)
    after = before._replace(labels=labels, annotations=annotations)
    assert not plan_node(after, {**HOST, **host}).changes_node
    return after


def test_annotation_format_1_is_written_and_read():
    stored = '{"version":1,"written":["new"],"adopted":["old"]}'
    assert apply(node({"old": "x"}), labels={"old": "x", "new": "y"}) == node({"old": "x", "new": "y"}, stored)
    assert apply(node({"old": "x", "new": "y", "theirs": "z"}, stored)) == node({"theirs": "z"})


def test_absent_leaves_a_label_that_was_there_before():
    before = node({"rack": "r1"})
    assert apply(apply(before, labels={"rack": "r1", "zone": "a"}), state="absent") == before


@pytest.mark.parametrize("stored", ["rack", "[]", '{"version":2}', '{"version":1,"written":"a","adopted":[]}'])
def test_an_unreadable_annotation_is_not_guessed_at(stored):
    with pytest.raises(AinicError, match="damaged or from a later release"):
        apply(node({"rack": "r1"}, stored))


def test_an_unknown_label_stays_managed_and_survives_a_change_of_domain():
    first = apply(node({}), labels={"amd.com/nic.profile": "p", "amd.com/nic.count": "1"})
    second = apply(first, labels={"x.io/nic.count": "1"}, keep=["*/nic.profile"], catalog_domain="x.io")
    assert second.labels == {"amd.com/nic.profile": "p", "x.io/nic.count": "1"}
    assert apply(second, labels={"x.io/nic.profile": "p"}, catalog_domain="x.io").labels == {"x.io/nic.profile": "p"}


def test_the_labels_of_kubelet_and_kubeadm_stay():
    theirs = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/control-plane": ""}
    listed = apply(node(theirs), labels={**theirs, "node-role.kubernetes.io/gpu": ""})
    assert apply(listed) == apply(listed, state="absent") == node(theirs)
