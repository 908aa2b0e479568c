import pytest

from plugins.module_utils._sources.discovery import scan_bus
from plugins.module_utils._sources.glance import Probes
from tests.lab.hosts import Host, cards


@pytest.mark.parametrize(
    ("before", "after"),
    [({"address": ""}, {}), ({}, {"address": ""}), ({}, {"detached": True})],
    ids=["an address comes", "an address goes", "the firmware stops"],
)
def test_a_glance_sees_what_leaves_the_link_as_it_was(tmp_path, before, after):
    host = Host("h", cards(1, **before)).build(tmp_path)
    probes = Probes(scan_bus({"root": str(tmp_path), "subsystem_ids": {}}))
    seen = probes.glance()
    assert probes.glance() == seen
    host.cards = cards(1, **after)
    host.build()
    assert probes.glance() != seen
