import datetime
import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._errors import AinicError
from plugins.module_utils._rules.node_labels import merge_layers
from plugins.module_utils._rules.spelling import is_key, is_value

WANTED = {"a": "b", "example.com/c": "1.10", "e": ""}


def parse(written):
    return merge_layers({"node_labels": written}).labels


@pytest.mark.parametrize(
    "written",
    [
        WANTED,
        json.dumps(WANTED),
        repr(WANTED),
        "a=b,example.com/c=1.10,e=",
        " a = b ,\r\n example.com/c='1.10', e=\"\", \n",
        ["a=b", "example.com/c=1.10", "e="],
        [{"a": "b"}, {"example.com/c": "1.10", "e": None}],
        '["a=b", {"example.com/c": "1.10"}, "e="]',
        "{a:b,example.com/c:1.10,e:}",
        "{a: b, example.com/c: 1.10, e: null}",
        "[a:b,example.com/c:1.10,e:]",
        "[a=b,example.com/c=1.10,e=]",
    ],
)
def test_every_form_gives_the_same_labels(written):
    assert parse(written) == WANTED


@pytest.mark.parametrize("written", [None, "", {}, [], "{}", "[]"])
def test_nothing_is_no_labels(written):
    assert parse(written) == {}


def test_scalars_and_kubesprays_spelling_of_them():
    result = merge_layers({"node_labels": {"n": 8, "t": True, "f": False, "e": "", "z": None, "q": "True", 7: "x"}})
    assert result.labels == {"n": "8", "t": "true", "f": "false", "e": "", "z": "", "q": "True", "7": "x"}
    assert result.kubespray_spellings == {"t": "True", "f": "False", "z": "None"}


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"v": 1.1}, "gives v the unquoted value 1.1.*quotes"),
        ('{"v": 1.10}', "gives v the unquoted value"),
        ({"d": datetime.date(2024, 1, 2)}, "gives d the unquoted value.*quotes"),
        ({"n": {"a": "b"}}, "gives n a nested value"),
        ('{"n": {"a": "b"}}', "gives n a nested value"),
        ({"n": ["a"]}, "gives n a nested value"),
        ({"a b": "c"}, "illegal key 'a b'"),
        ({"/a": "c"}, "illegal key"),
        ({"Example.com/a": "c"}, "illegal key"),
        ({True: "c"}, "key that YAML read as True"),
        ({"a": "b c"}, "illegal value 'b c'"),
        ({"a": "b\n"}, "illegal value"),
        ({"a": "x" * 64}, "illegal value"),
        ("a=b c=d", "illegal value"),
        ("a=b;c=d", "illegal value"),
        ("gpu", "not key=value"),
        ("a=1,a=2", "sets 'a' twice"),
        ('{"a": "1", "a": "2"}', "sets 'a' twice"),
        ('[{"a": "1", "a": "2"}]', "sets 'a' twice"),
        ([{"key": "rack", "value": "r1"}], "list of key and value fields"),
        (8, "Write a mapping"),
        ({f"k{n}": "" for n in range(501)}, "the limit is 500"),
        pytest.param("a=b," * 100_000, "limit", id="long"),
        pytest.param("[" * 100_000 + "]" * 100_000, "", id="deep"),
    ],
)
def test_bad_input_names_the_variable_and_the_fix(written, message):
    with pytest.raises(AinicError, match=f"^node_labels__gpu .*{message}"):
        merge_layers({"node_labels__gpu": written})


def test_layers_merge_beneath_node_labels():
    layers = {"node_labels__gpu": {"gpu": True, "tier": "a"}, "node_labels__k80": "gpu=true,tier=b,model=k80"}
    with pytest.raises(AinicError, match="node_labels__gpu and node_labels__k80 disagree on tier"):
        merge_layers(layers)
    assert merge_layers({**layers, "node_labels": {"tier": "c"}}).labels == {"gpu": "true", "tier": "c", "model": "k80"}


names = st.from_regex(r"[a-zA-Z0-9]([a-zA-Z0-9._-]{0,8}[a-zA-Z0-9])?", fullmatch=True).filter(
    lambda name: name != "null"
)


@given(st.dictionaries(names | names.map("example.com/{}".format), names | st.just(""), max_size=5))
def test_legal_labels_survive_an_ini_host_line(labels):
    (stripped,) = shlex.split(json.dumps(labels, separators=(",", ":")))
    assert parse(stripped) == parse(",".join(f"{key}={value}" for key, value in labels.items())) == labels


@given(st.text("ab1=:,{}[]\"' /.\n", max_size=25) | st.text(max_size=25))
def test_any_text_gives_legal_labels_or_a_message(text):
    try:
        labels = parse(text)
    except AinicError:
        return
    assert all(is_key(key) and is_value(value) for key, value in labels.items())
