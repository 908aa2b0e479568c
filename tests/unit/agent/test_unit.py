import re

from plugins.module_utils._agent.install import START_SECONDS
from plugins.module_utils._agent.unit import UNIT


def test_a_run_waits_for_a_slow_agent_until_systemd_has_restarted_it():
    seconds = dict(re.findall(r"^(\w+)Sec=(\d+)$", UNIT, re.MULTILINE))
    assert sum(int(seconds[name]) for name in ("Watchdog", "TimeoutStop", "Restart")) < START_SECONDS
