from plugins.module_utils._agent import watch
from tests.lab.hosts import Host, cards
from tests.lab.rdma_nics import front_end


def test_a_card_that_comes_during_a_scan_is_not_missed(tmp_path, monkeypatch):
    host, scan_bus = Host("h", cards(1), has_nicctl=False).build(tmp_path), watch.scan_bus

    def scan_then_add_a_card(options):
        bus = scan_bus(options)
        if len(host.cards) == 1:
            host.cards = cards(2)
            host.build()
        return bus

    monkeypatch.setattr(watch, "scan_bus", scan_then_add_a_card)
    watcher = watch.Watch({"root": str(tmp_path), "nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}})
    assert [len(watcher.read()[0]["cards"]) for _tick in range(2)] == [1, 2]


def test_a_link_outside_the_fabric_is_no_reason_to_read_anew(tmp_path):
    host = Host("h", cards(1), nics=[front_end()], has_nicctl=False).build(tmp_path)
    watcher = watch.Watch({"root": str(tmp_path), "nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}})
    assert list(watcher.read()[1].drops) == ["benic0p0", "ens1f0", "ens1f1"]
    watcher.focus([host.address(0)])
    seen = watcher.read()[1]
    next(tmp_path.glob("sys/devices/**/ens1f0/operstate")).write_text("down")
    assert watcher.read()[1] is seen
    next(tmp_path.glob("sys/devices/**/benic0p0/operstate")).write_text("down")
    assert watcher.read()[1] != seen
