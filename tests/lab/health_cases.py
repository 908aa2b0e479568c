"""Hosts of four cards with each fault that one reading can see, and harmless ones that look like a fault."""

from .hosts import Card, Host, cards, dpu, other_model

TWO_PORTS = ("200G", "200G")


def three_and(card, **fields):
    return {"cards": [*cards(3), card], **fields}


def faulty_hosts():
    """With the fault that each should show, if four cards are expected."""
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
    return [(Host(name, **fields), fault) for name, (fault, fields) in cases.items()]


def harmless_hosts():
    cases = {
        "sound": {"cards": cards(4)},
        "uncabled": {"cards": cards(4, speeds=TWO_PORTS, link_up=(True, False))},
        "older-slot": three_and(Card(pcie_speed=16, slot_speed=16, pcie_width=8, slot_width=8)),
        "lent": three_and(Card(driver="vfio-pci", link_up=False, firmware="1.0", pcie_width=1)),
        "lent-unlisted": three_and(Card(driver="vfio-pci", listed=False)),
        "all-lent": {"cards": cards(4, driver="vfio-pci", listed=False)},
        "in-a-pod": three_and(Card(held_by_pod=True, link_up=False)),
        "all-in-pods": {"cards": cards(4, held_by_pod=True), "has_nicctl": False},
        "vm": {"cards": cards(4), "vm": True},
        "two-models": three_and(other_model(firmware="2.0")),
        "beside-a-dpu": {"cards": [*cards(4), dpu(link_up=False)]},
        "no-nicctl": {"cards": cards(4), "has_nicctl": False},
        "broken-nicctl": {"cards": cards(4), "nicctl": {"card": "echo version mismatch; exit 1"}},
    }
    return [Host(name, **fields) for name, fields in cases.items()]
