"""Rail-optimised hosts: card N is cabled to the Nth leaf switch of the host's group."""

from .hosts import Card, Host


def railed(name, group, count=8, make=Card, **fields):
    rails = [make(switch=f"{group}-leaf{rail}") for rail in range(count)]
    return Host(name, **{"gpus": 8, "cards" if make is Card else "nics": rails, **fields})


def swap_cables(host, first, second):
    rails = host.cards or host.nics
    rails[first].switch, rails[second].switch = rails[second].switch, rails[first].switch
    return host
