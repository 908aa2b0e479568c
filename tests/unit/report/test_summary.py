from plugins.plugin_utils._records import as_lines, failure, line_of
from plugins.plugin_utils._report.changes import as_diff
from plugins.plugin_utils._report.summary import summarize_labelling
from tests.lab.outcomes import labelled


def summary_of(outcomes, verbose=False):
    return summarize_labelling(outcomes, [], check_mode=False, verbose=verbose)


def test_the_summary_of_5000_failures_is_short_and_the_result_whole():
    errors = {f"n{n}": "Unreachable" if n % 2 else f"reason {n}" for n in range(5000)}
    outcomes = {host: {"report": failure(error), "result": None, "cluster": None} for host, error in errors.items()}
    summary = summary_of(outcomes)
    assert summary["lines"][0] == "Nodes: 0 changed, 0 already right, 5000 failed"
    assert summary["lines"][1].endswith("and 2492 more: Unreachable")
    assert len(summary["lines"]) < 25
    assert summary["failures"] == errors
    assert len(summary_of(outcomes, verbose=True)["lines"]) == 2502


def test_equal_changes_are_told_once_and_removals_first():
    outcomes = {f"n{n}": labelled(f"n{n}", {"firmware": ("56", "77"), "rack": (None, f"r{n}")}) for n in range(5000)}
    unmet = {"key": "nic.count", "operator": "Gte", "values": ["8"], "found": ["7"], "met": False}
    training = {"training": {"member": False, "unmet": [unmet]}}
    outcomes["odd"] = labelled("odd", {"class.nicfleet/training": ("true", None), "pool": ("a", None)}, training)
    assert summary_of(outcomes)["lines"] == [
        "Nodes: 5001 changed, 0 already right, 0 failed",
        "odd left training: nic.count is 7, and it needs at least 8",
        "odd: removed pool=a",
        "5000 Nodes (n0, n1, ...): firmware 56 -> 77",
        "5000 Nodes (n0, n1, ...): added rack=<various>",
    ]
    assert as_diff(outcomes, verbose=False)["prepared"].splitlines() == [
        *("@@ odd @@", "-class.nicfleet/training=true", "-pool=a"),
        *("@@ 5000 Nodes (n0, n1, ...) @@", "-firmware=56", "+firmware=77"),
        *(line for n in range(5000) for line in (f"@@ n{n} @@", f"+rack=r{n}")),
    ]
    everything = summary_of(outcomes, verbose=True)["lines"]
    assert "n4999: added rack=r4999" in everything
    assert ", n4999): firmware" in everything[3]


def test_many_different_changes_fit_a_screen_and_the_diff_has_them_all():
    outcomes = {f"n{n}": labelled(f"n{n}", {f"key{n}": ("a", "b"), f"new{n}": (None, "c")}) for n in range(5000)}
    assert len(summary_of(outcomes)["lines"]) < 25
    assert as_diff(outcomes, verbose=False)["prepared"].count("\n+") == 10000


def test_a_check_tells_of_nothing_as_done():
    unmet = {"key": "nic.count", "operator": "Gte", "values": ["8"], "found": ["7"], "met": False}
    changes = {"class.nicfleet/big": ("true", None), "pool": ("a", None), "rack": (None, "r1")}
    outcomes = {"n1": labelled("n1", changes, {"big": {"member": False, "unmet": [unmet]}})}
    assert summarize_labelling(outcomes, [], check_mode=True, verbose=False)["lines"][1:] == [
        "n1 would leave big: nic.count is 7, and it needs at least 8",
        "n1: would remove pool=a",
        "n1: would add rack=r1",
    ]


def test_removals_share_a_line_only_where_they_were_asked_for():
    changes = {"class.nicfleet/big": ("true", None), **{f"key{n}": ("a", None) for n in range(10)}}
    assert summary_of({"n1": labelled("n1", changes, state="absent")})["lines"][1:] == [
        "n1: removed class.nicfleet/big=true",
        "n1: removed labels, of 10 keys in all, which -v shows",
    ]
    assert len(summary_of({"n1": labelled("n1", changes)})["lines"][1:]) == len(changes)


def test_a_host_finds_its_own_line_whatever_the_others_hold():
    records = {"a": {"text": '\n"b"\t1'}, "ab": 2, 'q"\t': 3, "b": 4}
    assert {host: line_of(as_lines(records), host) for host in [*records, "c"]} == {**records, "c": None}
