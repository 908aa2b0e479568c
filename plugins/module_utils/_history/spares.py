"""Remember the dead links that are no fault, as the host has links to spare. In a pod, they would count as up."""

from __future__ import annotations

from .._rules.survey import Link, Survey, is_young
from .records import DeadSpare, KnownCard, StandingFault


def with_dead_spares(card: KnownCard, survey: Survey, earlier_faults: list[StandingFault]) -> KnownCard:
    if not (card.dead_spares or survey.has_links_to_spare):
        return card
    spares = {spare.number: spare for spare in card.dead_spares}
    for link in survey.links:
        if link.card["pci_address"] == card.address and not link.is_still_dead:
            spares.pop(link.number, None)
            if spare := _newly_dead(link, survey, earlier_faults):
                spares[link.number] = spare
    return card._replace(dead_spares=sorted(spares.values()))


def _newly_dead(link: Link, survey: Survey, earlier_faults: list[StandingFault]) -> DeadSpare | None:
    port = link.port
    if not (survey.has_links_to_spare and link.known.was_up) or port["link_up"]:
        return None
    if link.is_up is False and not port["switched_off"]:
        return DeadSpare(link.number, port["link_source"], survey.facts["read_at"]["sysfs"])
    if survey.fabric.is_replaced(link.card):
        return None
    # It may have died before it became a spare, and be hidden by now.
    key = ("link-down", link.card["pci_address"], str(link.number))
    for fault in earlier_faults:
        is_its_own = (fault.kind, fault.device, fault.part) == key and fault.mended is None
        if is_its_own and not is_young(fault.began, survey.facts):
            return DeadSpare(link.number, fault.source, fault.began)
    return None
