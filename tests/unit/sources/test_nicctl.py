import json
import os
import re
from pathlib import Path

import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._sources.commands import run_together
from tests.lab.hosts import Card, Host, cards, dpu, other_model
from tests.lab.processes import wait_for

FAILURES = {
    "a failure that no card explains": ('cat "$reply"; exit 1', "exited with status 1"),
    "no card": ("echo No AMD NICs detected", "No AMD NICs detected"),
    "no card, on stderr": ("echo No AMD NICs detected >&2; exit 1", "No AMD NICs detected"),
    "no pciutils": ("echo Invalid card handle; exit 1", "pciutils"),
    "crash": ("kill -SEGV $$", "status -11"),
    "empty": ("true", "no JSON"),
    "cut off": ('head -c 200 "$reply"', "no JSON"),
    "not UTF-8": (r"printf '\377\376\0\1'", "no JSON"),
    "endless": ("exec yes", "more than 4 MiB"),
    "deep": ("yes [ | head -c 900000", "no JSON"),
    "another shape": ("""echo '{"nic": [7]}'""", "no JSON"),
    "a list": ("echo []", "no JSON"),
    "no entries": ("""echo '{"nic": []}'""", "omits"),
    "one id twice": ('sed s/000000000001/000000000000/ "$reply"', "same id"),
}


@pytest.mark.parametrize("query", ["card", "port"])
@pytest.mark.parametrize("failure", FAILURES)
def test_a_bad_reply_is_reported_with_its_output_and_the_host_is_read_without_nicctl(read, query, failure):
    script, cause = FAILURES[failure]
    facts = read(Host("h", cards(2), nicctl={query: script}))
    assert re.search(f"nicctl show {query} --json` .*Output: ", facts["nicctl_error"])
    assert cause in facts["nicctl_error"]
    assert len(facts["nicctl_error"]) < 1000
    assert (facts["cards"], facts["unresponsive_cards"]) == (read(Host("h", cards(2), has_nicctl=False))["cards"], [])


@pytest.mark.parametrize("script", [script for script, _cause in FAILURES.values()])
def test_a_bad_profile_reply_only_makes_the_profile_unknown(read, script):
    facts = read(Host("h", cards(2), nicctl={"card profile": script}))
    assert [card["profile"] for card in facts["cards"]] == [None, None]
    assert list(facts["unknown"]) == ["profile"]


def test_an_empty_profile_list_is_known(read):
    facts = read(Host("h", [Card(profile="")]))
    assert (facts["cards"][0]["profile"], facts["unknown"]) == ("", {})


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("make", [Card, other_model])
def test_an_omitted_card_is_unresponsive_and_the_others_are_read(read, make, status):
    replies = dict.fromkeys(["card", "port", "card profile"], f'cat "$reply"; exit {status}')
    facts = read(Host("h", [make(), make(listed=False)], nicctl=replies))
    assert [card["profile"] for card in facts["cards"]] == ["pf1_vf1"]
    assert [card["serial_number"] for card in facts["unresponsive_cards"]] == ["SIM00000001"]
    assert (facts["nicctl_error"], facts["unknown"]) == (None, {})


def test_a_card_that_the_bus_lacks_is_an_error(read):
    facts = read(Host("h", cards(1), nicctl={"card": 'sed s/0000:1/0000:e/ "$reply"'}))
    assert "not on the PCI bus" in facts["nicctl_error"]


def test_warnings_around_the_json_are_passed_over(read):
    noisy = dict.fromkeys(["card", "port", "card profile"], 'echo "WARN: {old} library"; cat "$reply"; echo done')
    assert read(Host("h", cards(2), nicctl=noisy)) == read(Host("h", cards(2)))


def test_a_placeholder_is_no_value(read):
    blank = {"card": """sed -E '0,/"sku"/s/("sku": )"[^"]*"/\\1"N\\/A"/; s/1.117.5-a-56/N\\/A/' "$reply" """}
    assert read(Host("h", cards(2), nicctl=blank)) == read(Host("h", cards(2)))
    assert read(Host("h", cards(1, rdma=False), nicctl=blank))["cards"][0]["firmware_version"] is None


def test_damaged_text_falls_back_to_the_vpd(read):
    host = Host("h", cards(1), nicctl={"card": r"""LC_ALL=C sed 's/POLLARA /POLL\xffRA /' "$reply" """})
    assert read(host)["cards"][0]["product_name"] == "POLLARA 1x400G QSFP112"


def test_ports_are_in_numeric_order(read, tmp_path):
    host = Host("h", [Card(speeds=("100G", "200G"))]).build(tmp_path)
    path = host.root / "usr/share/port.json"
    reply = json.loads(path.read_text().replace("eth1/2", "eth1/10").replace('"eth1/1"', '"eth1/9"'))
    reply["nic"][0]["port"].reverse()
    path.write_text(json.dumps(reply))
    assert [port["speed"] for port in read(host)["cards"][0]["ports"]] == ["100G", "200G"]


def test_the_queries_run_side_by_side(read, tmp_path):
    wait_for_all = (
        f'touch {tmp_path}/$$.up; until [ $(ls {tmp_path}/*.up | wc -l) = 3 ]; do sleep 0.02; done; cat "$reply"'
    )
    facts = read(Host("h", cards(1), nicctl=dict.fromkeys(["card", "port", "card profile"], wait_for_all)))
    assert facts["unknown"] == {}


def has_ended(pid_file):
    stat = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    try:
        return ") Z " in stat.read_text()
    except OSError:
        return True


def test_a_hanging_query_is_ended_with_its_children(read, tmp_path):
    host = Host("h", cards(1), nicctl={"port": f"sleep 600 & echo $! > {tmp_path}/pid; wait"})
    assert "did not finish in 1 seconds" in read(host, nicctl_timeout=1)["nicctl_error"]
    wait_for(lambda: has_ended(tmp_path / "pid"), "the child's end", seconds=10)


def test_a_child_left_behind_neither_blocks_nor_survives(read, tmp_path):
    host = Host("h", cards(1), nicctl={"port": f'sleep 6000 & echo $! > {tmp_path}/pid; cat "$reply"'})
    assert read(host, nicctl_timeout=3600)["unknown"] == {}
    wait_for(lambda: has_ended(tmp_path / "pid"), "the child's end", seconds=10)


def test_a_nicctl_that_cannot_start_is_not_a_missing_one(read, tmp_path):
    host = Host("h", cards(1)).build(tmp_path)
    (host.root / "usr/sbin/nicctl").chmod(0o644)
    assert "could not start" in read(host, nicctl_path=str(host.root / "usr/sbin/nicctl"))["nicctl_error"]


def test_a_reply_with_only_a_dpu_lists_none_of_the_cards(read):
    facts = read(Host("h", [*cards(2, listed=False), dpu(listed=True)]))
    assert (len(facts["cards"]), facts["unresponsive_cards"], "omits every card" in facts["nicctl_error"]) == (
        2,
        [],
        True,
    )


def test_a_command_that_cannot_be_ended_is_not_started_again(monkeypatch):
    monkeypatch.setattr(os, "killpg", lambda *_group: None)
    (stuck,) = run_together([["sleep", "601"]], 0.1)
    try:
        assert stuck.process.stdout.closed
        with pytest.raises(AinicError, match="still hangs"):
            run_together([["sleep", "601"]], 0.1)
    finally:
        stuck.process.kill()
        stuck.process.wait()
