"""What the agent's children can do. A script stands in for nicctl, on a device that is disguised as a Pollara."""

import pytest

from tests.lab.machine import SERVICE

# The guest's random number generator.
DEVICE = "/sys/bus/pci/devices/0000:00:01.0"
POLLARA = {"vendor": "0x1dd8", "device": "0x1002", "subsystem_device": "0x5201"}
FROZEN = "/var/log/frozen"
REPORT = "/var/log/sandbox-report"
# What docs/agent.md promises.
ALLOWED = [
    *(f"touch {folder}/probe" for folder in ("/run/nicfleet-ainic", "/run/lock", "/var/log", "/tmp", "/dev")),
    "echo 1000 > /sys/class/net/ens1/tx_queue_len",
    "ls /lib/modules/*/modules.dep",
    'test "$HOME" = /root',
]
REFUSED = [
    *(f"touch {folder}/probe" for folder in ("/", "/etc", "/usr", "/run", "/run/systemd", "/var/lib/kubelet", "/root")),
    "touch /etc/kubernetes/kubelet.conf",
    "modprobe dummy",
    "mount -t tmpfs none /tmp",
    "unshare --mount true",
    "date -s @$(date +%s)",
]


@pytest.fixture
def nicctl(guest):
    """Yields a function that gives the agent this shell code as nicctl."""
    for name, value in POLLARA.items():
        guest.run(f"echo {value} > /run/lab-{name}; mount --bind /run/lab-{name} {DEVICE}/{name}")

    def install(code):
        guest.write("/usr/sbin/nicctl", f'#!/bin/sh\n[ "$*" = "show card --json" ] || exit 1\n{code}')
        guest.run(f"chmod +x /usr/sbin/nicctl; systemctl restart {SERVICE}")

    yield install
    guest.run("; ".join([*(f"umount {DEVICE}/{name}" for name in POLLARA), "rm -f /usr/sbin/nicctl"]))


def test_what_it_can_and_cannot_write(guest, nicctl):
    commands = [*ALLOWED, *REFUSED]
    trials = [f"({command}) > /dev/null 2>&1 && echo {number}" for number, command in enumerate(commands)]
    nicctl("exec > /var/log/draft\n" + "\n".join(trials) + f"\nmv /var/log/draft {REPORT}")
    guest.wait(lambda: guest.succeeds(f"test -e {REPORT}"), "nicctl to run")
    assert [commands[int(number)] for number in guest.run(f"cat {REPORT}").split()] == ALLOWED
    # Its /tmp is its own. And only the sandbox refuses the rest.
    guest.run("test ! -e /tmp/probe")
    guest.run("; ".join(REFUSED).replace("mount -t tmpfs none /tmp", "mount -t tmpfs none /mnt"))


def lldp_frame(switch, port):
    def field(kind, value):
        return (kind << 9 | len(value)).to_bytes(2, "big") + value

    sender = bytes.fromhex("020000000001")
    # The chassis by its MAC address, the port by its name, the seconds to live, the system's name, and the end.
    fields = [(1, b"\4" + sender), (2, b"\5" + port), (3, b"\0\x78"), (5, switch), (0, b"")]
    return (bytes.fromhex("0180c200000e") + sender + b"\x88\xcc" + b"".join(field(*one) for one in fields)).ljust(
        60, b"\0"
    )


def test_it_can_ask_lldpd(guest):
    def is_heard():
        guest.qemu.send_frame(1, lldp_frame(b"leaf7", b"swp12"))
        return "leaf7" in guest.run("lldpcli show neighbors")

    guest.wait(is_heard, "lldpd")
    guest.run(f"systemctl restart {SERVICE}")
    guest.wait(lambda: '"leaf7", "swp12"' in str(guest.history["cards"]).replace("'", '"'), "the agent to hear of it")


def test_a_nicctl_that_cannot_be_killed_holds_up_neither_a_restart_nor_the_removal(guest, operator, nicctl):
    def hanging():
        return guest.run("pgrep --runstates D --exact touch || true").split()

    guest.run(f"truncate -s 8M /var/frozen.img; mkfs.ext4 -qF /var/frozen.img; mkdir -p {FROZEN}")
    guest.run(f"mount -o loop /var/frozen.img {FROZEN}; fsfreeze --freeze {FROZEN}")
    try:
        nicctl(f"exec touch {FROZEN}/file")
        first = guest.wait(hanging, "nicctl to hang")
        guest.becomes_fit()
        since = guest.condition["lastTransitionTime"]
        guest.run(f"kill -KILL {guest.unit('MainPID')}")
        guest.wait(lambda: guest.condition["lastTransitionTime"] != since, "the Node to be told")
        guest.becomes_fit()
        operator.run("-e", "ainic_state=absent")
        assert set(first) <= set(hanging())
        assert (guest.unit("LoadState"), guest.run("systemctl is-system-running")) == ("not-found", "running")
    finally:
        guest.run(f"fsfreeze --unfreeze {FROZEN}; umount --lazy {FROZEN}")
