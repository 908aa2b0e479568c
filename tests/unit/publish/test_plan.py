import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._publish.ownership import as_annotations, read_records
from plugins.module_utils._publish.plan import State, find_losses, make_plan
from plugins.module_utils._rules.catalog import AMD_ENTRIES
from plugins.module_utils._rules.desired import given_labels

ANNOTATION = "nicfleet/managed-labels"


def node(labels, annotation=None):
    return State(labels, read_records({ANNOTATION: annotation} if annotation else {}))


def apply(before, labels=None, owner="default", state="present", domain="amd.com", keep=()):
    desired = {**given_labels(labels or {}, domain, entries=AMD_ENTRIES), "unknown_globs": keep}
    request = {"host": "n", "owner": owner, "state": state, "desired": desired, "allowed": []}
    after = make_plan(before, request, find_losses(before, request).keys).applied_to(before)
    assert not make_plan(after, request, find_losses(after, request).keys).writes
    return after


def test_annotation_format_1_is_written_and_read():
    stored = '{"version":1,"written":["new"],"adopted":["old"]}'
    assert as_annotations(apply(node({"old": "x"}), {"old": "x", "new": "y"}).records) == {ANNOTATION: stored}
    assert apply(node({"old": "x", "new": "y", "theirs": "z"}, stored)) == node({"theirs": "z"})


def test_absent_leaves_a_label_that_was_there_before():
    before = node({"rack": "r1"})
    assert apply(apply(before, {"rack": "r1", "zone": "a"}), state="absent") == before


@pytest.mark.parametrize("stored", ["rack", "[]", '{"version":2}', '{"version":1,"written":"a","adopted":[]}'])
def test_an_unreadable_annotation_is_not_guessed_at(stored):
    with pytest.raises(AinicError, match="damaged or from a later release"):
        node({"rack": "r1"}, stored)


def test_an_unknown_label_stays_managed_and_survives_a_change_of_domain():
    first = apply(node({}), {"amd.com/nic.profile": "p", "amd.com/nic.count": "1"})
    second = apply(first, {"x.io/nic.count": "1"}, keep=["*/nic.profile"], domain="x.io")
    assert second.labels == {"amd.com/nic.profile": "p", "x.io/nic.count": "1"}
    assert apply(second, {"x.io/nic.profile": "p"}, domain="x.io").labels == {"x.io/nic.profile": "p"}


def test_the_labels_of_kubelet_and_kubeadm_stay_unless_we_put_them_there():
    theirs = {"kubernetes.io/os": "linux", "node-role.kubernetes.io/control-plane": ""}
    listed = apply(node(theirs), {**theirs, "node.kubernetes.io/instance-type": "gpu"})
    assert apply(listed) == apply(listed, state="absent") == node(theirs)


def test_the_last_owner_to_leave_takes_a_shared_label_along():
    shared = apply(apply(node({}), {"rack": "r1"}), {"rack": "r1"}, owner="b")
    assert apply(shared, state="absent").labels == {"rack": "r1"}
    assert apply(apply(shared, state="absent"), state="absent", owner="b") == node({})
