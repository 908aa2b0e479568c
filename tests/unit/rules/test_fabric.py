import shutil

import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._rules.expectations import parse_fabric
from tests.lab.hosts import Host, cards
from tests.lab.outcomes import judged
from tests.lab.rdma_nics import Nic, broadcom, front_end, nics


def fabric(facts, chosen=None):
    judgement = judged(facts, fabric=parse_fabric(chosen))
    return [card["slot"] for card in judgement.host.fabric.cards], judgement.host.health.state


@pytest.mark.parametrize("infiniband", [False, True])
@pytest.mark.parametrize(
    ("odd", "state"),
    [
        ({}, "ok"),
        ({"held_by_pod": True}, "ok"),
        ({"driver": "vfio-pci"}, "ok"),
        ({"vfs": 2}, "ok"),
        ({"driver": ""}, "no-driver"),
        ({"link_up": False}, "link-down"),
        ({"pcie_width": 4}, "pcie-degraded"),
        ({"firmware": "28.1.1"}, "cards-disagree"),
        ({"speeds": ("200G",)}, "cards-disagree"),
    ],
)
def test_the_largest_group_is_judged_like_amds_cards(read, infiniband, odd, state):
    storage = Nic(infiniband=not infiniband, sku="SIM-STORAGE", link_up=False)
    some = [*nics(2, infiniband=infiniband), Nic(infiniband=infiniband, **odd), storage, front_end()]
    assert fabric(read(Host("h", nics=some, gpus=8))) == (["1", "2", "3"], state)


@pytest.mark.parametrize("make", [Nic, broadcom])
def test_a_known_model_is_a_card_without_its_drivers(read, make):
    assert fabric(read(Host("h", nics=nics(2, make, rdma=False), gpus=1))) == (["1", "2"], "no-rdma")
    assert fabric(read(Host("h", nics=nics(2, make, driver=""), gpus=1))) == (["1", "2"], "no-driver")


def test_a_vendor_that_no_table_has(read):
    facts = read(Host("h", nics=nics(2, pci_id="1234:abcd", driver="other"), gpus=1))
    labels = judged(facts).desired["labels"]
    assert [labels[f"fabric.nicfleet/{name}"] for name in ("vendor", "model", "health")] == ["1234", "1234-abcd", "ok"]


def test_which_hosts_have_a_fabric(read):
    assert fabric(read(Host("h", nics=nics(2)))) == ([], "")
    assert fabric(read(Host("h", cards(1), nics=nics(2), gpus=8))) == (["1"], "ok")
    tie = read(Host("h", nics=[Nic(), broadcom(), front_end()], gpus=8))
    assert (fabric(tie), "ainic_fabric" in judged(tie).assessment["notes"][0]) == (([], ""), True)
    for chosen in ("14E4:1760", ["0x14e4:0x1760", "15b3:1023"], "21:00.0", "['0000:21:00']"):
        assert fabric(tie, chosen) == (["2"], "ok")
    assert fabric(tie, "0000:11:00.0, 0000:31:00.1") == (["1", "3"], "ok")
    assert fabric(tie, "0000:11:00.0, 0000:e1:00.0") == (["1"], "too-few-cards")
    assert fabric(tie, []) == ([], "")


@pytest.mark.parametrize("written", [[2460.0], "mlx5_0", {"15b3": 1021}])
def test_a_bad_choice_names_the_fix(written):
    with pytest.raises(AinicError, match="Use quotes"):
        parse_fabric(written)


def test_a_job_that_holds_every_card_does_not_change_the_fabric(read, tmp_path):
    host = Host("h", nics=[*nics(3, infiniband=True, held_by_pod=True), Nic(sku="SIM-STORAGE")], gpus=8).build(tmp_path)
    for interface in tmp_path.glob("sys/devices/**/ib[0-9]"):
        shutil.rmtree(interface)
    assert fabric(read(host)) == (["1", "2", "3"], "ok")
    assert "fabric.nicfleet/link-layer" in judged(read(host)).desired["unknown_globs"]


def test_a_dead_card_does_not_pass_for_one_in_a_pod(read, tmp_path):
    host = Host("h", nics=nics(2), gpus=8).build(tmp_path)
    for folder in ("net", "infiniband"):
        shutil.rmtree(tmp_path / "sys/bus/pci/devices/0000:11:00.0" / folder)
    assert fabric(read(host)) == (["2"], "card-unresponsive")
