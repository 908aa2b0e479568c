"""Faults of ports: down, switched off, flapping, slow, or without an address."""

from __future__ import annotations

from ..._history.hardware import has_lost_ports, shows_its_ports
from ..._model.facts import Card, Port
from ..cards import speed_in_mbps
from ..likeness import functions_due
from ..survey import Link, Survey
from .sightings import WHOLE, Sighting, on_card, on_link

IF_MEANT = "If that is meant, set ainic_expected_links"
IF_PODS_TAKE_THEM = "switched off. If pods take this host's ports, add port-disabled to ainic_ignore_faults"


def dead_links(survey: Survey) -> list[Sighting]:
    lacking = _lacking(survey)
    found = [_lacks(survey, link) for link in lacking if not _is_only_switched_off(link)]
    expected = survey.expected_links
    if not lacking and expected is not None and survey.links_up.most < expected:
        return [Sighting(None, f"{survey.links_up.least} of {expected} links are up")]
    return found if expected is not None else found + _lost_ports(survey)


def _lost_ports(survey: Survey) -> list[Sighting]:
    """Its peers show that a card lacks a function, even at first sight. Only its history shows that it lacks a port."""
    found = []
    for card in survey.own:
        known = survey.fabric.known.get(card["pci_address"])
        functions = len(card["pci_functions"])
        due = functions_due(card, survey.own)
        if functions < due:
            found.append(on_card(card, f"it shows {functions} of {due} PCI functions. {IF_MEANT}"))
        elif known and has_lost_ports(known, card):
            what = f"it shows {len(card['ports'] or [])} of its {len(known.ports)} ports"
            found.append(on_card(card, what).with_way_out())
    return found


def disabled_ports(survey: Survey) -> list[Sighting]:
    return [_lacks(survey, link, IF_PODS_TAKE_THEM) for link in _lacking(survey) if _is_only_switched_off(link)]


def _is_only_switched_off(link: Link) -> bool:
    return link.port["switched_off"] and not link.is_still_dead


def _lacking(survey: Survey) -> list[Link]:
    down = [link for link in survey.links if link.is_up is False]
    expected, most = survey.expected_links, survey.links_up.most
    if expected is None or most < expected:
        return down
    # A port that was never seen up may have no cable, so it cannot stand in for one that was.
    return [link for link in down if link.known.was_up] if most - _taken_on_trust(survey) < expected else []


def _taken_on_trust(survey: Survey) -> int:
    """How many of the links that count as up were never seen so."""
    return sum(bool(link.is_up) and _hides_its_cable(link) and not link.known.was_up for link in survey.links)


def _lacks(survey: Survey, link: Link, what: str = "") -> Sighting:
    if link.is_still_dead and (_hides_its_cable(link) or link.port["link_up"] is not False):
        return on_link(link, "it was down when it was last seen").with_way_out()
    sighting = on_link(link, what, link.port["link_source"])
    return sighting.with_way_out(link.is_cabled_by_history and survey.expected_links is None)


def has_unread_link(survey: Survey) -> bool:
    up, expected = survey.links_up, survey.expected_links
    return up.most > up.least and (expected is None or up.least < expected)


def shows_its_link(survey: Survey, card: Card, part: str | None) -> bool:
    if _can_do_without(survey):
        return True
    known = survey.fabric.known.get(card["pci_address"])
    if part == WHOLE and known and not shows_its_ports(known, card):
        return False
    ports = [port for port in _ports(card, part) if not (port["held_by_pod"] or port["lent_to_guest"])]
    return all(port["link_up"] is not None for port in ports)


def shows_a_dead_link_mended(survey: Survey, card: Card, part: str | None) -> bool:
    is_hidden = any(map(_hides_its_cable, _links_at(survey, card, part)))
    return _can_do_without(survey) if is_hidden else shows_its_link(survey, card, part)


def _can_do_without(survey: Survey) -> bool:
    """The expected links are up for all to see, so a further one does not matter."""
    seen_up = sum(bool(link.is_up) and not _hides_its_cable(link) for link in survey.links)
    return survey.expected_links is not None and seen_up >= survey.expected_links


def has_had_enough_links(survey: Survey) -> bool:
    """A link that was up and has died since has a fault of its own."""
    return survey.links_up.least - _taken_on_trust(survey) >= (survey.expected_links or 0)


def is_disabled_or_moving(survey: Survey, card: Card, part: str | None) -> bool:
    """Where a port that is switched off is no fault, nothing would take the place of its dead link."""
    links = _links_at(survey, card, part)
    if any((card["pci_address"], link.number) in survey.moving for link in links):
        return True
    is_disabled = any(link.port["switched_off"] and not link.is_away for link in links)
    return is_disabled and "port-disabled" not in survey.ignored_faults


def _hides_its_cable(link: Link) -> bool:
    """A port that is in a pod or switched off may count as up, but that shows nothing of its cable."""
    return link.port["switched_off"] or (_is_with_pods(link) and not link.port["link_up"])


def _is_with_pods(link: Link) -> bool:
    return link.is_away and not link.port["lent_to_guest"]


def _links_at(survey: Survey, card: Card, part: str | None) -> list[Link]:
    return [link for link in survey.links if link.card is card and str(link.number) == part]


def _ports(card: Card, part: str | None) -> list[Port]:
    """All, if it is not known which."""
    ports = card["ports"] or []
    return [port for number, port in enumerate(ports) if part == str(number)] or ports


def flapping_links(survey: Survey) -> list[Sighting]:
    ends = survey.flapping or {}
    return [
        on_link(link)._replace(until=ends[link.port["interface"] or ""])
        for link in survey.links
        if link.port["interface"] in ends and not link.is_away
    ]


def slow_links(survey: Survey) -> list[Sighting]:
    found = []
    for link in _live(survey):
        running = speed_in_mbps(link.port["running_speed"])
        due = _due_mbps(link)
        if running and running < due:
            verb = "is set to" if _configured_mbps(link) else "has run at"
            what = f"runs at {running / 1000:g}G, but {verb} {due / 1000:g}G"
            found.append(on_link(link, what).with_way_out(not link.port["configured_speed"]))
    return found


def _configured_mbps(link: Link) -> int | None:
    return speed_in_mbps(link.port["configured_speed"] or link.known.configured_speed)


def _due_mbps(link: Link) -> int:
    return _configured_mbps(link) or link.known.best_mbps


def has_unread_speed(survey: Survey) -> bool:
    """Of a port whose speed was never known, none can be missed."""
    return any(
        not link.port["running_speed"] and link.known.best_mbps and link.port["link_source"] == "sysfs"
        for link in _live(survey)
    )


def shows_its_speed(survey: Survey, card: Card, part: str | None) -> bool:
    for link in filter(_is_with_pods, _links_at(survey, card, part)):
        if (speed_in_mbps(link.port["running_speed"]) or 0) < _due_mbps(link):
            return False
    return all(port["running_speed"] or not _is_needed(survey, card, port) for port in _ports(card, part))


def _is_needed(survey: Survey, card: Card, port: Port) -> bool:
    """A port that is down, where that is no fault, is out of use."""
    is_cabled = any(link.card is card and link.port is port for link in survey.links)
    return is_cabled and (port["link_up"] is not False or bool(_lacking(survey)))


def _live(survey: Survey) -> list[Link]:
    return [link for link in survey.links if link.port["link_up"] and not link.is_away]


def ports_without_address(survey: Survey) -> list[Sighting]:
    # A pod brings its own, and the host may have none on purpose.
    links = [] if survey.pods_take_ports else [link for link in _live(survey) if link.port["has_address"] is not None]
    with_address = sum(bool(link.port["has_address"]) for link in links)
    most_others_have = 2 * with_address > len(links) - 1
    return [
        on_link(link).with_way_out(not most_others_have)
        for link in links
        if not link.port["has_address"] and (most_others_have or _had_address(survey, link))
    ]


def _had_address(survey: Survey, link: Link) -> bool:
    """A bond's address goes with whichever member is active."""
    sharing = [other for other in survey.links if other.port["in_bond"]] if link.port["in_bond"] else [link]
    return any(other.known.had_address for other in sharing)


def has_unread_address(survey: Survey) -> bool:
    unread = [link for link in _live(survey) if link.known.had_address and _hides_its_address(link.port)]
    return not survey.pods_take_ports and any(link.card["rdma_devices"] for link in unread)


def shows_its_address(survey: Survey, card: Card, part: str | None) -> bool:
    ports = [port for port in _ports(card, part) if _is_needed(survey, card, port)]
    return survey.pods_take_ports or not any(map(_hides_its_address, ports))


def _hides_its_address(port: Port) -> bool:
    """A bond's spare member has none of its own."""
    return port["has_address"] is None and not (port["in_bond"] and port["link_up"])
