import os

import pytest

from plugins.module_utils._sources.discovery import scan_bus
from plugins.module_utils._sources.glance import Probes
from tests.lab.hosts import Host, cards
from tests.lab.rdma_nics import Nic, front_end, nvswitch_bridge

IN_POD = {"held_by_pod": True, "exclusive": True}


@pytest.mark.parametrize(
    ("before", "after"),
    [({"address": ""}, {}), ({}, {"address": ""}), ({}, {"detached": True}), (IN_POD, {**IN_POD, "crashed": True})],
    ids=["an address comes", "an address goes", "the firmware stops", "a pod's card crashes"],
)
def test_a_glance_sees_what_leaves_the_link_as_it_was(tmp_path, before, after):
    host = Host("h", cards(1, **before)).build(tmp_path)
    probes = Probes(scan_bus({"root": str(tmp_path), "subsystem_ids": {}}))
    seen = probes.glance()
    assert probes.glance() == seen
    host.cards = cards(1, **after)
    host.build()
    assert probes.glance() != seen


def paths_read_by(probes, monkeypatch):
    paths, real_open = [], os.open
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", lambda path, *rest: paths.append(path) or real_open(path, *rest))
        probes.glance()
    return paths


def test_a_glance_reads_only_the_fabrics_cards_and_no_file_that_fails(tmp_path, monkeypatch):
    host = Host("h", nics=[Nic(vfs=64), front_end(), nvswitch_bridge()]).build(tmp_path)
    counter = next(tmp_path.glob("sys/devices/**/ens0f0/carrier_down_count"))
    counter.unlink()
    counter.mkdir()
    probes = Probes(scan_bus({"root": str(tmp_path), "subsystem_ids": {}}), [host.address(0)])
    paths = paths_read_by(probes, monkeypatch)
    assert {path.partition("/pci/devices/")[2].split("/")[0] for path in paths} == {host.address(0)}
    names = {os.path.basename(path) for path in paths}
    assert "operstate" in names
    assert not names & {"phys_port_name", "carrier_down_count"}


def test_an_interface_that_is_renamed_before_the_first_glance_is_a_change(tmp_path):
    Host("h", cards(1)).build(tmp_path)
    probes = Probes(scan_bus({"root": str(tmp_path), "subsystem_ids": {}}))
    assert probes.glance() == probes.first
    interface = next(tmp_path.glob("sys/devices/**/benic0p0"))
    interface.rename(interface.with_name("renamed"))
    assert probes.glance() != probes.first
