import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._errors import AinicError
from plugins.module_utils._publish.plan import matches_glob
from plugins.module_utils._rules.catalog import CATALOG
from plugins.module_utils._rules.discovered import discovered_labels, select_properties
from plugins.module_utils._rules.entries import key_pattern
from plugins.module_utils._rules.spelling import as_reported, lower_case
from tests.lab.expected import pollara_labels
from tests.lab.hosts import Card, Host, cards, other_model
from tests.lab.outcomes import judged

# Written anew from Kubernetes' documentation, so that the product's own check is not the judge.
LEGAL = re.compile(r"(?=.{1,63}\Z)[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?\Z")

device_text = st.one_of(
    st.none(),
    st.text(st.characters(), max_size=90),
    st.text("aB9 ._-/{}%", max_size=90),
    st.sampled_from(["400G", "100G", "ionic", "vfio-pci", "A b", "a-b", "x" * 70, "x" * 71]),
)
any_card = st.fixed_dictionaries(
    {
        **dict.fromkeys(
            ["sku", "product_name", "firmware_version", "profile", "driver_name", "driver_version"], device_text
        ),
        "ports": st.none() | st.lists(st.fixed_dictionaries({"speed": device_text}), max_size=3),
        "vf_count": st.integers(0, 64),
    }
)


def is_catalog_key(key, domain):
    return re.fullmatch(key_pattern(CATALOG.values(), domain), key)


def labels_of(facts, properties=None, domain="amd.com"):
    return discovered_labels(judged(facts).host, domain, select_properties(properties))


@pytest.fixture(scope="module")
def as_facts(tmp_path_factory):
    facts = Host("h", [Card()]).build(tmp_path_factory.mktemp("host")).facts()
    (usual,) = facts["cards"]

    def complete(number, card):
        return {
            **usual,
            **card,
            "pci_address": f"0000:{number:02x}:00.0",
            "model": card["sku"],
            "ports": card["ports"] and [{**usual["ports"][0], **port} for port in card["ports"]],
        }

    def build(some_cards, vm=False):
        return {**facts, "cards": [complete(*pair) for pair in enumerate(some_cards)], "virtual_machine": vm}

    return build


@given(st.lists(any_card, max_size=4), st.booleans())
def test_any_device_text_gives_legal_labels_that_the_catalog_owns(as_facts, some_cards, virtual_machine):
    for key, value in labels_of(as_facts(some_cards, virtual_machine)).labels.items():
        assert LEGAL.match(key.partition("/")[2]), key
        assert LEGAL.match(value), value
        assert is_catalog_key(key, "amd.com")


@given(st.lists(any_card, max_size=4), st.lists(st.sampled_from(["A", "a", "B"]), min_size=4), st.randoms())
def test_card_order_never_matters(as_facts, some_cards, skus, random):
    for group in (some_cards, [{**card, "sku": sku} for card, sku in zip(some_cards, skus)]):
        assert labels_of(as_facts(random.sample(group, len(group)))) == labels_of(as_facts(group))


@pytest.mark.parametrize(
    ("spell", "text", "spelled"),
    [
        (as_reported, " Pollara (1x400G) é.", "Pollara__1x400G"),
        (lower_case, "1.117_A 7+b/", "1.117-a-7b"),
        (lower_case, "x" * 63, "x" * 63),
    ],
)
def test_spelling(spell, text, spelled):
    assert spell(text) == spelled


def test_long_text_stays_distinct():
    first, second = as_reported("x" * 80 + "1"), as_reported("x" * 80 + "2")
    assert first != second
    assert len(first) == len(second) == 63


def test_a_long_sku_is_cut_and_its_unknown_labels_are_still_kept(read):
    facts = read(Host("h", [Card(), Card(sku="L" * 80, speeds=("100G", "200G"))]))
    before = labels_of(facts).labels
    (key,) = [key for key in before if key.endswith(".port1-speed")]
    assert len(key.removeprefix("amd.com/")) == 63
    facts["cards"][1]["ports"][0]["speed"] = None
    after = labels_of(facts)
    assert all(matches_glob(key, after.keep) for key in before.keys() - after.labels.keys())


def test_what_is_unknown_of_one_model_does_not_keep_the_labels_of_a_pulled_one(read):
    keep = labels_of(read(Host("h", [Card(), other_model()], nicctl={"card profile": "exit 1"}))).keep
    assert matches_glob("amd.com/nic.sim-2q200.profile", keep)
    assert not matches_glob("amd.com/nic.pulled.profile", keep)


def test_unknown_cards_keep_every_label(read):
    before = labels_of(read(Host("h", [Card(), other_model(speeds=("100G", "200G"))]))).labels
    result = labels_of(read(Host("h", [Card(), other_model()], has_nicctl=False)))
    assert result.labels == {}
    assert all(matches_glob(key, result.keep) for key in {**before, **pollara_labels(1)})


def test_a_card_lent_to_a_guest_does_not_change_the_driver(read):
    assert labels_of(read(Host("h", [Card(driver="vfio-pci"), Card()]))).labels == pollara_labels(2)


@pytest.mark.parametrize("driver", ["", "vfio-pci"])
def test_with_no_card_on_the_hosts_driver_its_labels_are_false(read, driver):
    result = labels_of(read(Host("h", cards(2, driver=driver))))
    assert not [key for key in (*result.labels, *result.keep) if "driver" in key]


def test_properties_and_domain(read):
    facts = read(Host("h", cards(2)))
    assert labels_of(facts, ["count", " nic.driver-name"], "nic.example.com").labels == {
        "nic.example.com/driver-name": "ionic",
        "nic.example.com/nic.count": "2",
        "nic.example.com/nic.driver-name": "ionic",
    }
    with pytest.raises(AinicError, match="Did you mean firmware-version"):
        labels_of(facts, ["firmware"])
    with pytest.raises(AinicError, match="lower-case DNS name"):
        labels_of(facts, domain="AMD.com/")


@pytest.mark.parametrize(
    "key",
    [
        "amd.com/gpu",
        "amd.com/nic-health",
        "amd.com/nic.rail",
        "amd.com/nic.counter",
        "beta.amd.com/nic.count",
        "nic.count",
        "fabric.nicfleet/rail",
    ],
)
def test_other_peoples_keys_are_not_the_catalogs(key):
    assert not is_catalog_key(key, "amd.com")
