from plugins.plugin_utils._summary import summarize_labelling


def test_the_summary_of_5000_failures_is_short_and_the_result_whole():
    records = [{"host": f"n{n}", "error": "Unreachable" if n % 2 else f"reason {n}"} for n in range(5000)]
    summary = summarize_labelling(records, [], check_mode=False)
    assert summary["lines"][0] == "Nodes: 0 changed, 0 already right, 5000 failed"
    assert summary["lines"][1].endswith("and 2492 more: Unreachable")
    assert len(summary["lines"]) < 25
    assert len(summary["failures"]) == 5000
