"""What the history learns of the hardware from a reading, and what it adds to one."""

from __future__ import annotations

from .._model.facts import Card, Facts, Neighbour
from .._rules.fabric import Fabric, is_only_a_guess, rdma_nics
from .._rules.survey import Survey
from .hardware import SAME_CARD, as_known, known_gpus, most_of_each, pair
from .records import History, KnownPort
from .spares import with_dead_spares
from .standing import Sight, Standing


def with_hardware(history: History, survey: Survey) -> History:
    facts, fabric = survey.facts, survey.fabric
    product_name = facts["hardware"]["dmi_product_name"] or history.product_name
    history = history._replace(product_name=product_name, pods_take_ports=survey.pods_take_ports)
    if facts["gpus"] is not None:
        history = history._replace(gpus=known_gpus(history.gpus, facts["gpus"]))
    if fabric.unidentified or is_only_a_guess(fabric):
        return history

    def is_told_apart(card: Card) -> bool:
        """In a guest, only its driver shows whether a function is a card or the second port of one."""
        return not facts["virtual_machine"] or bool(card["driver_name"]) or card["pci_address"] in fabric.known

    on_the_bus = fabric.on_the_bus
    cards = [as_known(card, fabric.known.get(card["pci_address"])) for card in on_the_bus if is_told_apart(card)]
    cards = [with_dead_spares(card, survey, history.faults) for card in cards]
    cards += [card._replace(is_gone=True) for card in fabric.gone]
    is_the_same_fabric = bool(fabric.known or fabric.gone)
    others = [card for card in rdma_nics(facts) if card not in on_the_bus]
    return history._replace(
        cards=cards, other_nics=most_of_each(history.other_nics if is_the_same_fabric else {}, others)
    )


def with_recognised_cards(facts: Facts, history: History) -> Facts:
    """Only nicctl can tell that an OEM's card is an AI NIC. While it fails, the history does."""
    known = pair(history.cards, facts["unidentified_cards"], SAME_CARD).known
    if not known:
        return facts
    recognised: list[Card] = [
        {**card, "sku": earlier.model, "model": earlier.model, "product_name": None}
        for card in facts["unidentified_cards"]
        if (earlier := known.get(card["pci_address"]))
    ]
    return {
        **facts,
        "cards": facts["cards"] + [card for card in recognised if not card["silence"]],
        "unresponsive_cards": facts["unresponsive_cards"] + [card for card in recognised if card["silence"]],
        "unidentified_count": facts["unidentified_count"] - len(recognised),
    }


def as_labelled(facts: Facts, fabric: Fabric, standing: list[Standing]) -> tuple[Facts, Fabric]:
    """While nicctl fails, a card that it left out is still not among those that answer, and ports keep their speed."""
    silent = {fault.device for fault, sight in standing if fault.kind == "card-unresponsive" and sight is Sight.HIDDEN}
    answering = {
        card["pci_address"]: _with_known_speeds(card, fabric)
        for card in fabric.cards
        if card["pci_address"] not in silent
    }
    moved = [card for card in fabric.cards if card["pci_address"] in silent]
    ai_nics = [answering.get(card["pci_address"], card) for card in facts["cards"] if card["pci_address"] not in silent]
    fabric = fabric._replace(cards=list(answering.values()), unresponsive=fabric.unresponsive + moved)
    return {**facts, "cards": ai_nics}, fabric


def _with_known_speeds(card: Card, fabric: Fabric) -> Card:
    ports = card["ports"] or []
    known = fabric.known_ports(card)
    if len(ports) != len(known) or all(port["configured_speed"] for port in ports):
        return card
    filled = card.copy()
    filled["ports"] = [{**port, "speed": was.configured_speed or port["speed"]} for port, was in zip(ports, known)]
    return filled


def last_neighbours(fabric: Fabric) -> dict[str, list[Neighbour | None]]:
    """What the ports that are silent now last heard, by card."""
    by_card = {}
    for card in fabric.on_the_bus:
        ports = zip(card["ports"] or [], fabric.known_ports(card))
        last = [None if port["neighbour"] else neighbour_of(known) for port, known in ports]
        if not card["ports"] and card["pci_address"] in fabric.known:
            last = list(map(neighbour_of, fabric.known[card["pci_address"]].ports))
        if any(last):
            by_card[card["pci_address"]] = last
    return by_card


def neighbour_of(known: KnownPort) -> Neighbour | None:
    return {"switch": known.switch, "port": known.switch_port, "chassis": known.chassis} if known.switch else None
