import io

from plugins.plugin_utils._progress import Progress


def run(terminal):
    """1,000 hosts, of which 10 are done each second."""
    lines, now = [], [0]
    progress = Progress(lines.append, terminal, lambda: now[0])
    progress.start("Read", 1000)
    for done in range(1, 1001):
        now[0] = done / 10
        progress.advance()
    progress.clear()
    return lines


def test_a_log_gets_a_line_now_and_then():
    assert run(None) == [f"Read: {done} of 1000 hosts, about {100 - done // 10} s left" for done in (300, 600, 900)]


def test_a_terminal_gets_one_line_which_is_erased_at_the_end():
    terminal = io.StringIO()
    assert run(terminal) == []
    assert "\n" not in terminal.getvalue()
    assert 300 < terminal.getvalue().count("\r") < 510
    assert terminal.getvalue().endswith("\r\x1b[K")
