# Copyright (c) the nicfleet.ainic contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: summary
type: stdout
short_description: Show the collection's work as one line of progress, and its summary last
version_added: 3.0.0
author: nicfleet.ainic contributors (!UNKNOWN)
description:
  - Ansible's default output, but for the tasks of this collection. Other tasks look as they always do.
  - C(--diff) shows the changes, and C(-v) every task.
  - The PLAY RECAP is left out if only this collection's tasks have run, in one batch.
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
requirements:
  - Set C(stdout_callback = nicfleet.ainic.summary) in ansible.cfg.
"""

import functools
import sys
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback import default

from ..plugin_utils._ansible import batch_size, task_and_values
from ..plugin_utils._progress import Progress

COLLECTION = Path(__file__).resolve().parents[2]
ROLE = "nicfleet.ainic.label_nodes"
SHOWS_SUMMARY = "ansible.builtin.debug"
# The summary has said why.
FAILS_AFTER_SUMMARY = ("nicfleet.ainic.fail_host", "ansible.builtin.fail")
FOR_EACH_HOST = ("nicfleet.ainic.read_host", "nicfleet.ainic.update_host")


def is_ours(task_or_play: Any) -> bool:
    # By its name, for the check of the role's arguments, which Ansible adds and which is in no file.
    return task_or_play.get_name().startswith(f"{ROLE} : ") or is_our_file(task_or_play.get_path().rpartition(":")[0])


@functools.cache
def is_our_file(path: str) -> bool:
    folders = (COLLECTION / "roles", COLLECTION / "playbooks")
    return bool(path) and any(map(Path(path).resolve().is_relative_to, folders))


def is_audit(summary: list[str]) -> bool:
    return summary[0].startswith("Audit:")


def colour_of(line: str) -> str | None:
    if line.startswith(("FAILED", "FAULT", "FINDING")):
        return str(constants.COLOR_ERROR)
    if line.startswith(("Note", "Change")):
        return str(constants.COLOR_WARN)
    if line.startswith(("Nodes:", "Audit:", "Fleet:")):
        return str(constants.COLOR_HIGHLIGHT)
    if line.startswith(("Cluster", "Cards", "Class", "Coverage", "Report")):
        return None
    return str(constants.COLOR_CHANGED)


class CallbackModule(default.CallbackModule):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "nicfleet.ainic.summary"

    def __init__(self) -> None:
        super().__init__()
        self.progress = Progress(self._display.display, sys.stdout if sys.stdout.isatty() else None)
        self.batch_size = 0
        self.summaries: list[list[str]] = []
        self.shown_count = 0
        self.has_shown_a_task = False

    def hides(self, task: Any) -> bool:
        return not self._display.verbosity and is_ours(task)

    def hides_result(self, result: Any) -> bool:
        return self.hides(task_and_values(result)[0])

    def takes(self, result: Any) -> bool:
        """Count the result of a task that is hidden. Of any other, prepare for the default output."""
        if self.hides_result(result):
            self.progress.advance()
            return True
        self.progress.clear()
        return False

    def show(self, lines: list[str]) -> None:
        for line in lines:
            self._display.display(line, color=colour_of(line))

    def show_new_summaries(self) -> None:
        self.progress.clear()
        for summary in self.summaries[self.shown_count :]:
            self.show(summary)
        self.shown_count = len(self.summaries)

    def keep(self, summary: list[str]) -> None:
        """An audit's summary holds all that its earlier batches have found."""
        if self.summaries[self.shown_count :] and is_audit(summary) and is_audit(self.summaries[-1]):
            self.summaries.pop()
        self.summaries.append(summary)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.batch_size = batch_size(play)
        if self.hides(play):
            self._play = play
            return
        if not is_ours(play):
            self.show_new_summaries()
        super().v2_playbook_on_play_start(play)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        if not self.hides(self._play):
            super().v2_playbook_on_no_hosts_matched()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        if self.hides(task):
            self.progress.start(task.name, self.batch_size if task.action in FOR_EACH_HOST else 0)
            return
        if not is_ours(task):
            # A long play should not keep the summary to itself until the end.
            self.show_new_summaries()
        self.has_shown_a_task = True
        super().v2_playbook_on_task_start(task, is_conditional)

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.show_new_summaries()
        self.has_shown_a_task = True
        super().v2_playbook_on_handler_task_start(task)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self.hides(included_file._task):
            super().v2_playbook_on_include(included_file)

    def v2_runner_on_start(self, host: Any, task: Any) -> None:
        if not self.hides(task):
            super().v2_runner_on_start(host, task)

    def v2_runner_on_ok(self, result: Any) -> None:
        task, values = task_and_values(result)
        if task.action == SHOWS_SUMMARY and is_ours(task) and "msg" in values:
            self.keep(list(map(str, values["msg"])))
        elif self.takes(result):
            self._handle_warnings(values)
        else:
            super().v2_runner_on_ok(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        if not self.takes(result):
            super().v2_runner_on_skipped(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if not self.is_in_summary(result):
            super().v2_runner_on_failed(result, ignore_errors)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        if not self.is_in_summary(result):
            super().v2_runner_on_unreachable(result)

    def is_in_summary(self, result: Any) -> bool:
        """Any other failure is shown in full."""
        self.progress.clear()
        task = task_and_values(result)[0]
        return task.action in FAILS_AFTER_SUMMARY and self.hides(task)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        if not self.hides_result(result):
            super().v2_runner_item_on_ok(result)

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        if not self.hides_result(result):
            super().v2_runner_item_on_skipped(result)

    def v2_on_file_diff(self, result: Any) -> None:
        task, values = task_and_values(result)
        if not self.hides(task):
            super().v2_on_file_diff(result)
        elif values.get("diff"):
            self.progress.clear()
            self._display.display(self._get_diff(values["diff"]))

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self.progress.clear()
        if self.has_shown_a_task or len(self.summaries) != 1:
            super().v2_playbook_on_stats(stats)
            # The last one comes again, below the recap.
            self.shown_count = max(0, min(self.shown_count, len(self.summaries) - 1))
        self.show_new_summaries()
        # Or a run in batches could end on "0 failed".
        self.show([line for summary in self.summaries[:-1] for line in summary if line.startswith("FAILED")])
