import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._rules.node_taints import merge_taints


@pytest.mark.parametrize(
    "written",
    [
        ["dedicated=gpu:NoSchedule", "amd.com/gpu=:NoExecute"],
        [" dedicated = gpu : NoSchedule ", "amd.com/gpu:NoExecute", "amd.com/gpu:NoExecute", None],
        '["dedicated=gpu:NoSchedule", "amd.com/gpu=:NoExecute"]',
        "[dedicated=gpu:NoSchedule, 'amd.com/gpu=:NoExecute']",
        "dedicated=gpu:NoSchedule,amd.com/gpu=:NoExecute\n",
        [{"dedicated=gpu": "NoSchedule"}, {"amd.com/gpu=": "NoExecute"}],
        {"dedicated": "gpu:NoSchedule", "amd.com/gpu": "NoExecute"},
        [{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}, {"key": "amd.com/gpu", "effect": "NoExecute"}],
    ],
)
def test_every_form_gives_the_same_taints(written):
    assert merge_taints({"node_taints": written}) == {"dedicated:NoSchedule": "gpu", "amd.com/gpu:NoExecute": ""}


@pytest.mark.parametrize("written", [None, "", [], {}, "[]"])
def test_empty_forms(written):
    assert merge_taints({"node_taints": written}) == {}


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        (["dedicated=gpu"], "has no effect. Write a list"),
        (["a=b:noschedule"], "Did you mean NoSchedule"),
        (["a=b:NoSchedule-"], "take it out of the list"),
        (["a b=c:NoSchedule"], "illegal key"),
        (["a=b c:NoSchedule"], "illegal value"),
        ([{"key": "a", "value": 1.1, "effect": "NoSchedule"}], "in quotes"),
        ([{"key": "a", "value": "b"}], "Use one of NoSchedule|Did you mean"),
        (["a=b:NoSchedule", "a=c:NoSchedule"], "twice"),
        (["node.kubernetes.io/not-ready:NoSchedule"], "node controller"),
        (True, "Write a list"),
        ([["a=b:NoSchedule"]], "Write a list"),
        ([f"k{number}:NoSchedule" for number in range(501)], "the limit is 500"),
    ],
)
def test_a_bad_one_names_the_fix(written, fix):
    with pytest.raises(AinicError, match=f"node_taints .*({fix})"):
        merge_taints({"node_taints": written})


def test_layers_add_up_and_must_agree():
    layers = {"node_taints__a": ["a=1:NoSchedule"], "node_taints__b": ["a=2:NoSchedule", "a=2:NoExecute"]}
    with pytest.raises(AinicError, match="settle it in node_taints"):
        merge_taints(layers)
    assert merge_taints({**layers, "node_taints": ["a=3:NoSchedule"]}) == {"a:NoSchedule": "3", "a:NoExecute": "2"}
