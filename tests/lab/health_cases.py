"""Machines with each fault that one reading can see, and sound ones that look like a fault."""

from .hosts import Card, Gpu, Host, cards, dpu, other_model
from .rdma_nics import Nic, broadcom, efa, front_end, gaudi, nics, nvswitch_bridge

TWO_PORTS = ("200G", "200G")
FULL, HALF, SLOW = (32, 16), (32, 8), (16, 16)


def three_and(card, **fields):
    return {"cards": [*cards(3), card], **fields}


def faulty_hosts():
    """Hosts of AMD's cards, with the fault that each should show if four cards are expected."""
    cases = {
        "silent": ("card-unresponsive", three_and(Card(listed=False))),
        "pulled": ("too-few-cards", {"cards": cards(3)}),
        "empty": ("too-few-cards", {}),
        "unbound": ("no-driver", three_and(Card(driver=""))),
        "unloaded": ("no-driver", {"cards": cards(4, driver="")}),
        "no-rdma": ("no-rdma", {"cards": cards(4, rdma=False)}),
        "dead-link": ("link-down", three_and(Card(link_up=False))),
        "all-dead": ("link-down", {"cards": cards(4, speeds=TWO_PORTS, link_up=False)}),
        "dead-in-vm": ("link-down", three_and(Card(link_up=False), vm=True)),
        "dead-unasked": ("link-down", three_and(Card(link_up=False), has_nicctl=False)),
        "second-port": ("link-down", {"cards": [*cards(3, speeds=TWO_PORTS), Card(speeds=TWO_PORTS, link_up=(1, 0))]}),
        "narrow": ("pcie-degraded", three_and(Card(pcie_width=4))),
        "slow": ("pcie-degraded", three_and(Card(pcie_speed=8, slot_speed=16))),
        "firmware": ("cards-disagree", three_and(Card(firmware="1.117.5-a-77"))),
        "profile": ("cards-disagree", three_and(Card(profile="default"))),
        "speed": ("cards-disagree", three_and(Card(speeds=("100G",)))),
    }
    return [(Host(name, product_name=name, **fields), fault) for name, (fault, fields) in cases.items()]


def harmless_hosts():
    cases = {
        "sound": {"cards": cards(4)},
        "uncabled": {"cards": cards(4, speeds=TWO_PORTS, link_up=(True, False))},
        "older-slot": three_and(Card(pcie_speed=16, slot_speed=16, pcie_width=8, slot_width=8)),
        "lent": three_and(Card(driver="vfio-pci", link_up=False, firmware="1.0", pcie_width=1)),
        "lent-unlisted": three_and(Card(driver="vfio-pci", listed=False)),
        "all-lent": {"cards": cards(4, driver="vfio-pci", listed=False)},
        "in-a-pod": three_and(Card(held_by_pod=True, exclusive=True, link_up=False)),
        "all-in-pods": {"cards": cards(4, held_by_pod=True), "has_nicctl": False},
        "vm": {"cards": cards(4), "vm": True},
        "two-models": three_and(other_model(firmware="2.0")),
        "beside-a-dpu": {"cards": [*cards(4), dpu(link_up=False)]},
        "no-nicctl": {"cards": cards(4), "has_nicctl": False},
        "broken-nicctl": {"cards": cards(4), "nicctl": {"card": "echo version mismatch; exit 1"}},
    }
    return [Host(name, product_name=name, **fields) for name, fields in cases.items()]


def server(name, some, others=(), **fields):
    """Eight GPUs, these cards, and other NICs."""
    amds = [card for card in some if not isinstance(card, Nic)]
    return Host(name, amds, nics=[*some[len(amds) :], *others], **{"gpus": 8, "product_name": name, **fields})


def one_odd(make, usual=None, **odd):
    return [*nics(7, make, **(usual or {})), make(**{**(usual or {}), **odd})]


def with_gpu(name, odd, **usual):
    return server(name, cards(8), gpus=[*[Gpu(**usual)] * 7, Gpu(**{**usual, **odd})])


def broken_servers():
    """With the health of the fabric and of the GPUs that each shows at first sight, with nothing set."""
    bond = {"speeds": TWO_PORTS, "bonded": True}
    planes = {"pci_id": "15b3:1023", "speeds": ("200G",) * 4, "one_function": True}
    fabric = {
        "card-unresponsive": [
            server("crashed", one_odd(Nic, crashed=True)),
            server("crashed-amd", one_odd(Card, crashed=True), has_nicctl=False),
            server("detached-amd", one_odd(Card, detached=True), has_nicctl=False),
            server("all-ones", one_odd(Nic, all_ones=True)),
            server("all-ones-amd", one_odd(Card, all_ones=True), has_nicctl=False),
            server("all-ones-guest", one_odd(Nic, {"pci_id": "15b3:101e", "pcie_width": 0}, all_ones=True), vm=True),
        ],
        "no-rdma": [
            server("unregistered", one_odd(broadcom, rdma=False)),
            server("unregistered-amd", one_odd(Card, rdma=False)),
            server("unregistered-bond", one_odd(Nic, bond, rdma=False)),
            server("no-uverbs", nics(8, infiniband=True, uverbs=False)),
        ],
        "link-down": [
            server("nicctl-says-down", one_odd(Card, nicctl_up=False)),
            server("rdma-says-down", one_odd(Nic, rdma_up=False)),
            server("dormant", one_odd(Nic, operstate="dormant")),
            server("dead-spare", one_odd(Nic, sku="SIM-OEM", link_up=False), gpus=4),
            server("dead-spare-and-storage", one_odd(Nic, sku="SIM-OEM", link_up=False), nics(2, sku="SIM-STORAGE")),
            server("down-in-a-pod", one_odd(Card, held_by_pod=True, link_up=False)),
            server("bond-switch-down", nics(8, link_up=(True, False), **bond)),
            server("one-plane-down", one_odd(Nic, planes, link_up=(1, 1, 0, 1))),
            server("gaudi-port-down", one_odd(gaudi, link_up=(1, 0, 1)), gpus=0),
            server("fast-and-dark", nics(1, link_up=False), nics(2, pci_id="15b3:1015", speeds=("25G",))),
        ],
        "port-disabled": [server("switched-off", one_odd(Nic, switched_off=True))],
        "link-slow": [server("half-speed", cards(8, running="200G"))],
        "no-address": [
            server("no-address", one_odd(Card, address="")),
            server("only-a-pods-address", one_odd(Nic, address="ipv4 on a pod")),
        ],
        "pcie-degraded": [
            server("narrow-uplink", one_odd(Card, {"uplink": FULL}, uplink=HALF)),
            server("slow-uplink", one_odd(Nic, {"uplink": FULL}, uplink=SLOW)),
        ],
        "cards-disagree": [
            server("small-mtu", one_odd(Nic, mtu=1500)),
            server("one-slow-of-eight", one_odd(Nic, running="200G")),
        ],
    }
    gpus = {
        "gpu-unresponsive": with_gpu("gpu-all-ones", {"all_ones": True}),
        "no-driver": with_gpu("gpu-unbound", {"driver": ""}),
        "pcie-degraded": with_gpu("gpu-narrow", {"pcie_width": 8}),
    }
    return [
        *((host, fault, "ok") for fault, hosts in fabric.items() for host in hosts),
        *((host, "ok", fault) for fault, host in gpus.items()),
        (with_gpu("gpu-narrow-uplink", {"uplink": HALF}, uplink=FULL), "ok", "pcie-degraded"),
    ]


def sound_servers():
    """With the number of cards in each fabric."""
    whole = {"speeds": TWO_PORTS, "link_up": (True, False)}
    slow_nic = {"pci_id": "15b3:1015", "speeds": ("25G",)}
    x722 = {"pci_id": "8086:37d2", "driver": "i40e", "speeds": ("10G", "10G"), "link_up": False}
    eight = [
        server("efa", nics(8, efa), vm=True),
        server("efa-metal", nics(8, efa, pci_id="1d0f:efa3")),
        server("arm64-guest", nics(8, pci_id="15b3:101e", pcie_width=0), vm=True, arm64=True),
        server("arm64-guest-other", nics(8, pci_id="14e4:1819", pcie_width=0), vm=True, arm64=True),
        server("no-link-files", cards(8), has_link_files=False),
        server("passed-whole", nics(8, **whole), vm=True),
        server("passed-whole-amd", cards(8, passed_whole=True, **whole), vm=True),
        server("storage-part", nics(8), nics(2, sku="SIM-STORAGE", link_up=False)),
        server("storage-speed", nics(8), nics(2, speeds=("200G",))),
        server("spares-of-another-part", [*nics(6), *nics(2, sku="SIM-OEM")]),
        server("b200", nics(8, infiniband=True), [nvswitch_bridge()], gpu_id="10de:2901"),
        server("no-operstate", one_odd(Nic, operstate="unknown")),
        server("mtu-4200", one_odd(Nic, mtu=4200)),
        server("ipv6-on-vlans", nics(8, address="ipv6 on a VLAN")),
        server("one-on-a-vlan", one_odd(Card, address="ipv4 on a VLAN")),
        server("no-addresses", nics(8, address="")),
        server("bonded", nics(8, speeds=TWO_PORTS, bonded=True)),
        server("gaudi", nics(8, gaudi, link_up=(1, 1, 0)), gpus=0),
        server("wired-narrow", cards(8, uplink=HALF), gpus=[Gpu(uplink=HALF)] * 8),
        server("lent-and-asleep", one_odd(Nic, driver="vfio-pci", asleep=True)),
        server("given-back", [*nics(6), Nic(held_by_pod=True), Nic(switched_off=True, address="")]),
        with_gpu("gpu-idle", {"pcie_speed": 2}),
        with_gpu("gpu-asleep", {"asleep": True}),
        with_gpu("gpu-lent", {"driver": "vfio-pci", "pcie_width": 1}),
    ]
    return [
        *((host, 8) for host in eight),
        (server("efa-32", nics(32, efa), vm=True), 32),
        (server("beside-x722", nics(1, pci_id="15b3:101b", speeds=("200G",)), [Nic(**x722)]), 1),
        (server("beside-two-slow", nics(1), [*nics(2, **slow_nic), front_end()]), 1),
    ]
