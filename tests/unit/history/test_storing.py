import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._errors import AinicError
from plugins.module_utils._history.storing import format_history, parse_history
from tests.lab.diary import DAY, Diary
from tests.lab.expected import requirement
from tests.lab.fleets import railed
from tests.lab.hosts import Card, Host, cards
from tests.lab.processes import CHECKOUT
from tests.lab.rdma_nics import front_end

HEALTH, FIT = "fabric.nicfleet/health", "class.nicfleet/fit"
CLASSES = {"fit": [requirement("fabric.health", "In", "ok"), requirement("fabric.count", "Gte", 2)]}
FORMAT_1 = (CHECKOUT / "tests/fixtures/3.0.0/history.json").read_text().strip()


def sound_and_faulty(diary):
    hosts = [railed("gpu-a1", "su1"), railed("gpu-a1", "su1")]
    hosts[1].cards[7].link_up = False
    for host in hosts:
        host.nics = [front_end()]
    return [diary.facts_of(host) for host in hosts]


def test_format_1_is_written_and_read(diary):
    sound, faulty = sound_and_faulty(diary)
    for facts in (faulty, sound, faulty):
        diary.now += 100
        diary.run(facts, classes=CLASSES, expected_count=8)
    assert diary.state.history == FORMAT_1 == format_history(parse_history(FORMAT_1))


def test_the_log_has_the_last_20_faults_of_30_days_and_all_fits_4_kib(diary):
    sound, faulty = sound_and_faulty(diary)
    for _fault in range(25):
        for facts in (sound, faulty):
            diary.now += DAY / 2
            diary.run(facts, classes=CLASSES, expected_count=8)
    assert [entry[1] for entry in diary.history["log"]] == [diary.now - DAY * days for days in range(19, -1, -1)]
    assert len(diary.state.history) < 4096

    diary.now += 29 * DAY
    diary.run({**faulty, "read_at": {"sysfs": 10**7, "nicctl": 10**7}}, classes=CLASSES, expected_count=8)
    assert not diary.result["changed"]
    diary.run(sound, classes=CLASSES, expected_count=8)
    assert len(diary.history["log"]) == 2


def test_only_a_host_with_a_fabric_or_gpus_has_one(diary):
    diary.run(Host("h", nics=[front_end()]), classes=CLASSES)
    assert diary.state.history == ""
    diary.run(Host("h", gpus=2))
    diary.run(Host("h", gpus=1))
    assert [gpu[1] for gpu in diary.history["gpus"]] == ["mi300x"] * 2
    diary.run(Host("h"), accept=True)
    assert diary.state.history == ""


def test_it_goes_with_the_last_owner_and_each_takes_its_expectations_along(diary):
    host = Host("h", cards(2))
    diary.run(host, "a", classes=CLASSES, expected_count=3)
    assert diary.run(host, "b") == diary.run(host, "b", expected_count=3) == "too-few-cards"
    with pytest.raises(AinicError, match=r"owner b expects ainic_expected_count=2, but the owner a expects .*count=3"):
        diary.run(host, "b", expected_count=2)
    diary.remove("a")
    assert (diary.history["expectations"], diary.history["gates"], len(diary.history["cards"])) == (None, {}, 2)
    assert diary.run(host, "b", expected_count=2) == "ok"
    diary.remove("b")
    assert (diary.state.labels, diary.state.history) == ({}, "")


@pytest.mark.parametrize(
    ("stored", "cause"),
    [("{", "is damaged"), ("[]", "is damaged"), ('{"version": 1}', "is damaged"), ('{"version": 2}', "later release")],
)
def test_one_that_cannot_be_read_is_reported_and_kept_and_only_faults_are_written(diary, stored, cause):
    diary.run(Host("h", cards(2)), classes=CLASSES)
    diary.state = diary.state._replace(history=stored)
    for some in ([Card(), Card(link_up=False)], cards(2)):
        diary.run(Host("h", some), classes=CLASSES)
        assert cause in diary.result["error"]
        assert (diary.state.labels[HEALTH], FIT in diary.state.labels) == ("link-down", False)
        assert diary.state.history == stored
    assert (diary.run(Host("h", cards(2)), accept=True), diary.result["error"]) == ("ok", None)
    assert diary.history["version"] == 1


def places_in(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield value, key
        yield from places_in(child)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return sound_and_faulty(Diary(tmp_path_factory.mktemp("hosts")))[1]


@given(st.data())
def test_no_edit_of_it_keeps_a_fault_from_being_written(faulty, tmp_path_factory, data):
    stored = json.loads(FORMAT_1)
    places = list(places_in({name: value for name, value in stored.items() if name != "expectations"}))
    parent, key = data.draw(st.sampled_from(places))
    parent[key] = data.draw(st.sampled_from([None, True, -1, 1e400, "", "x", [], [[]], ["x"], {}, {"x": []}]))
    diary = Diary(tmp_path_factory.getbasetemp())
    diary.state = diary.state._replace(history=json.dumps(stored))
    diary.run(faulty, classes=CLASSES)
    assert diary.state.labels[HEALTH] in ("link-down", "too-few-cards")
