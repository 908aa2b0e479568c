"""Cards of one model that differ in what a job needs to be alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..._model.facts import NICCTL, SYSFS, Card
from ..cards import group_by_model, speed_in_mbps
from ..spelling import as_reported, lower_case
from ..survey import Survey
from .sightings import Sighting, on_card

RDMA_MTU = "RDMA MTU"
RDMA_MTUS = (4096, 2048, 1024, 512, 256)
# What RoCE's headers take of an interface's MTU.
HEADER_BYTES = 96


def disagreements(survey: Survey) -> Iterator[Sighting]:
    for group in group_by_model(survey.own).values():
        # Cards whose SKU is unknown may be of several models.
        if not group[0]["model"]:
            continue
        readings = [_comparable(card) for card in group]
        for name in sorted({name for reading in readings for name in reading}):
            tally = Counter(reading[name] for reading in readings if name in reading)
            odd = _odd_values(tally)
            for card, reading in zip(group, readings):
                if reading.get(name) in odd:
                    rest = ", ".join(f"{value} on {n}" for value, n in sorted(tally.items()) if value != reading[name])
                    is_from_nicctl = name != RDMA_MTU and card["pci_address"] in survey.facts["answered_cards"]
                    source = NICCTL if is_from_nicctl else SYSFS
                    yield on_card(card, f"{name} is {reading[name]}, but {rest}", name, source)


def _odd_values(tally: Counter[str]) -> set[str]:
    """Those that differ from the most common value, or all if there is a tie."""
    if len(tally) == 1:
        return set()
    (usual, most), (_second, nearly) = tally.most_common(2)
    return set(tally) if most == nearly else set(tally) - {usual}


def can_be_compared(survey: Survey, card: Card, part: str | None) -> bool:
    ports = card["ports"] or []
    is_of_former_port = str(part).startswith("speed") and part not in [_speed_of_port(n) for n in range(len(ports))]
    if part is None or (is_of_former_port and all(port["speed"] for port in ports)):
        return True
    # Once pods have the ports, the MTU is theirs to set.
    if part == RDMA_MTU and any(link.is_away for link in survey.links) and not _is_compared_by_mtu(survey, card):
        return True
    peers = [other for other in survey.own if other is not card and other["model"] == card["model"]]
    return part in _comparable(card) and (not peers or any(part in _comparable(peer) for peer in peers))


def _is_compared_by_mtu(survey: Survey, card: Card) -> bool:
    on_the_host = [link.card for link in survey.links if not link.is_away]
    return any(other is card for other in on_the_host) and any(other is not card for other in on_the_host)


def _speed_of_port(index: int) -> str:
    return "speed" if index == 0 else f"speed of port {index + 1}"


def _comparable(card: Card) -> dict[str, str]:
    """What is known of a card, spelled as in its labels."""
    firmware, profile, ports = card["firmware_version"], card["profile"], card["ports"] or []
    values = {
        "firmware": firmware and lower_case(firmware),
        "profile": None if profile is None else as_reported(profile) or "none",
    }
    # A port that is not in use may have any.
    mtus = [port["mtu"] for port in ports if port["mtu"] and port["link_up"]]
    if mtus:
        values[RDMA_MTU] = str(next((size for size in RDMA_MTUS if size + HEADER_BYTES <= min(mtus)), 0))
    for index, port in enumerate(ports):
        mbps = speed_in_mbps(port["speed"])
        values[_speed_of_port(index)] = f"{mbps / 1000:g}G" if mbps else None
    return {name: value for name, value in values.items() if value}
