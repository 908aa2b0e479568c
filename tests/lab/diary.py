"""One host as runs without an agent see it over time, with its labels and history kept in memory."""

import itertools
import json

from plugins.module_utils._publish.batch import Case
from plugins.module_utils._publish.plan import State
from plugins.module_utils._rules.desired import given_labels, plain_request

from .outcomes import brief, policy

DAY = 24 * 3600


class Diary:
    def __init__(self, folder):
        self.state, self.now = State({}, {}, of_node=True), 1_800_000_000
        self._folders = (folder / str(number) for number in itertools.count())

    def facts_of(self, host):
        return (host if host.root else host.build(next(self._folders))).facts()

    def run(self, host, owner="default", accept=False, **rules):
        """Take a simulated host or its facts. Return the health."""
        facts = host if isinstance(host, dict) else self.facts_of(host)
        packed = brief(facts, policy(**rules), accepts_hardware=accept)
        self._apply({**plain_request(owner, given_labels({})), "brief": packed})
        return self.result["assessment"]["health"]

    def remove(self, owner):
        self._apply(plain_request(owner, given_labels({}), is_absent=True))

    def _apply(self, request):
        case = Case.of(request, self.state, self.now)
        case.allow_all()
        self.state, self.result = case.plan.applied_to(self.state), case.result(None)

    @property
    def faults(self):
        return [(fault["kind"], fault["detail"]) for fault in self.result["assessment"]["faults"]]

    @property
    def slots(self):
        """Those of the fabric's cards, as the simulated hosts number them."""
        return [int(address[5], 16) for address in self.result["assessment"]["fabric_cards"]]

    @property
    def history(self):
        return json.loads(self.state.history)
