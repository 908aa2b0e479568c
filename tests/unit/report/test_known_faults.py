import datetime

import pytest
import yaml

from plugins.module_utils._errors import AinicError
from plugins.plugin_utils._known_faults import parse_known_faults
from plugins.plugin_utils._report.audit import build_report
from plugins.plugin_utils._report.excuses import excuse
from plugins.plugin_utils._report.findings import HOST_KINDS
from tests.lab.fleets import railed
from tests.lab.hosts import Card, Gpu
from tests.lab.outcomes import audited

CLEAN = [{"card": "0000:41:00.0", "kind": "link-down", "until": "2031-01-22", "reason": "On order"}]


def parse(text):
    return parse_known_faults(yaml.safe_load(text), HOST_KINDS)


def entry(**fields):
    return {"until": "2999-01-01", "reason": "On order", **fields}


@pytest.mark.parametrize(
    "until",
    [
        *("2031-01-22", "'2031-01-22'", "2031-1-22", "2031/01/22", "20310122", "2031-01-22 18:00:00"),
        *("2031-01-22T18:00:00Z", "22.01.2031", "1/22/2031", "22 Jan 2031", "'January 22nd, 2031'"),
    ],
)
def test_a_date_as_people_and_yaml_write_it(until):
    assert parse(f"[{{card: '41:00.0', kind: Link_Down, until: {until}, reason: ' On  order'}}]") == CLEAN


def test_one_entry_alone_text_from_the_command_line_and_nothing():
    written = "{card: '0000:41:00.0', Kind: link down, until: 2031-01-22, reason: On order}"
    assert parse(written) == parse_known_faults(f"[{written.replace(chr(39), '')}]", HOST_KINDS) == CLEAN
    assert parse("null") == parse("[]") == parse("{}") == []


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("SIM1", "Write a list"),
        ("[SIM1]", "Entry 1 of ainic_known_faults is 'SIM1'. Write it as in"),
        ("[{until: 2031-01-22, reason: r}]", "Add card, kind or both"),
        ("[{card: a, until: 2031-01-22}]", "has no reason"),
        ("[{card: a, untill: 2031-01-22, reason: r}]", "has the field 'untill'. Its fields are card, kind, until"),
        ("[{card: [a, b], until: 2031-01-22, reason: r}]", "Write an entry for each"),
        ("- card: 0000:41:00.0\n  until: 2031-01-22\n  reason: r", "Put it in quotes"),
        ("[{kind: link-dwon, until: 2031-01-22, reason: r}]", "Did you mean link-down?"),
        ("[{card: a, until: 02/03/2031, reason: r}]", "Write 2031-02-03 or 2031-03-02"),
        ("[{card: a, until: '2031-02-30', reason: r}]", "is no date"),
        ("[{card: a, until: next week, reason: r}]", "is no date"),
        (str([{}] * 1001), "more than 1000 entries"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_entry_names_the_fix(text, advice):
    with pytest.raises(AinicError) as refusal:
        parse(text)
    assert advice in str(refusal.value)


@pytest.fixture
def after(diary):
    """Audit a host that was sound, and has changed like this."""
    diary.run(railed("h", "a"))

    def audit(change, *entries):
        host = railed("h", "a")
        change(host)
        outcome = audited(diary.facts_of(host), history=diary.state.history, known_faults=entries)
        return build_report({"h": outcome}, [])

    return audit


def last_card(**fields):
    def change(host):
        host.cards[7] = Card(switch="a-leaf7", **fields)

    return change


def kinds(some):
    return [one["kind"] for one in some]


@pytest.mark.parametrize("name", ["SIM00000007", "sim00000007", "81:00.0", "benic7p0"])
@pytest.mark.parametrize(
    "change",
    [
        last_card(link_up=False),
        last_card(listed=False),
        last_card(crashed=True, listed=False),
        last_card(driver=""),
        last_card(rdma=False),
        last_card(pcie_width=4),
        lambda host: host.cards.pop(),
    ],
)
def test_any_name_of_a_card_excuses_all_that_its_fault_brings(after, change, name):
    (finding, *_more) = after(change)["findings"]
    assert (finding["serial"], finding["switch"], finding["switch_port"]) == ("SIM00000007", "a-leaf7", "swp-h")
    report = after(change, entry(card=name))
    assert report["findings"] == []
    assert report["notes"][0]["detail"].endswith(". Known until 2999-01-01: On order")
    assert report["hosts"][0]["health"] == finding["kind"]


@pytest.mark.parametrize(
    "other", [{"card": "SIM00000006"}, {"kind": "no-rdma"}, {"card": "benic7p0", "kind": "no-rdma"}]
)
def test_an_entry_for_something_else_excuses_nothing(after, other):
    report = after(last_card(link_up=False), entry(**other))
    assert (kinds(report["findings"]), kinds(report["notes"])) == (["link-down"], ["known-fault-unused"])


def test_a_second_loss_is_not_hidden_behind_the_first(after):
    def lose_two(host):
        del host.cards[6:]
        host.gpus = [Gpu()] * 6

    first = [entry(card="SIM00000006"), entry(card="0002:07:00.0")]
    assert kinds(after(lose_two, *first)["findings"]) == ["too-few-cards", "too-few-gpus"]
    assert after(lose_two, *first, entry(card="benic7p0"), entry(card="0002:08:00.0"))["findings"] == []


def test_the_last_day_counts_and_a_groups_entry_is_named_once(after):
    report = after(last_card(link_up=False))
    entries = parse_known_faults([entry(kind="link-down", until="2031-01-22")], HOST_KINDS)
    known = {"first": entries, "h": entries, "last": entries}
    on_the_day, later = (
        excuse(report["findings"], known, report["hosts"], datetime.date(2031, 1, day)) for day in (22, 23)
    )
    assert (on_the_day.findings, kinds(on_the_day.notes)) == ([], ["link-down"])
    assert later.findings == report["findings"]
    assert [(note["host"], note["kind"]) for note in later.notes] == [("h", "known-fault-expired")]
