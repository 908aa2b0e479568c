"""The virtual hardware of the guest: QEMU under software emulation, with three NICs behind PCIe root ports."""

import json
import socket

from .processes import CHECKOUT, Server, free_port

IMAGE = CHECKOUT / ".lab/machine"
NICS = (1, 2, 3)
# Emulation is some twenty times slower than the machine that it runs on.
PATIENCE = 180
# The guest's /etc/hosts has this for the name "kubernetes".
API_ADDRESS = "10.0.2.100:6443"
KERNEL_OPTIONS = [
    "root=/dev/vda rw console=ttyS0 quiet mitigations=off",
    "pcie_ports=native",
    # Under emulation, short programs start faster at fixed addresses.
    "norandmaps",
    "cryptomgr.notests",
    # With MSI-X, a pulled cable does not reach the driver.
    "e1000e.IntMode=1,1,1,1,1,1,1,1",
]


def nic_device(number):
    ids = {"id": f"nic{number}", "bus": f"port{number}", "netdev": f"wire{number}"}
    return {"driver": "e1000e", **ids, "mac": f"52:54:00:00:01:0{number}", "romfile": ""}


def bound_udp_socket():
    end = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    end.bind(("127.0.0.1", 0))
    return end


class Qemu:
    """The guest can reach only the API server. Its disk is thrown away when QEMU ends."""

    def __init__(self, folder, api_port):
        self.ssh_port = free_port()
        self.console = folder / "console.log"
        # Each NIC's cable ends in a socket of the lab's.
        self._far_ends = {number: bound_udp_socket() for number in NICS}
        self._near_ports = {number: free_port() for number in NICS}
        forward = f"guestfwd=tcp:{API_ADDRESS}-cmd:{IMAGE}/bin/socat - TCP:127.0.0.1:{api_port}"
        options = [
            ("-accel", "tcg"),
            ("-machine", "q35"),
            # Without the flag of a guest, so that it is judged as bare metal.
            ("-cpu", "Nehalem,-hypervisor"),
            ("-m", 1024),
            ("-uuid", "4c4c4544-0042-3510-8051-b7c04f4e3332"),
            ("-global", "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off"),
            ("-L", IMAGE / "workshop/usr/share/qemu"),
            ("-L", IMAGE / "workshop/usr/share/seabios"),
            ("-kernel", IMAGE / "vmlinuz"),
            ("-initrd", IMAGE / "initrd.img"),
            ("-append", " ".join(KERNEL_OPTIONS)),
            ("-drive", f"file={IMAGE}/root.img,format=raw,if=virtio,cache=unsafe,snapshot=on"),
            ("-device", "virtio-rng-pci"),
            ("-netdev", f"user,id=ssh,restrict=on,hostfwd=tcp:127.0.0.1:{self.ssh_port}-10.0.2.15:22,{forward}"),
            ("-device", "virtio-net-pci,netdev=ssh,mac=52:54:00:00:00:01,romfile="),
            *(option for number in NICS for option in self._nic_options(number)),
            ("-display", "none"),
            ("-serial", f"file:{self.console}"),
            ("-qmp", f"unix:{folder}/qmp,server=on,wait=off"),
        ]
        words = [word for option in options for word in option]
        program = IMAGE / "bin/qemu-system-x86_64"
        self.server = Server(folder, program, "-nodefaults", *words, env={"TMPDIR": str(folder)})
        self._monitor = socket.socket(socket.AF_UNIX)
        self._monitor.settimeout(PATIENCE)
        self._replies = self._monitor.makefile()
        self.server.wait_until(lambda: self._monitor.connect_ex(f"{folder}/qmp") == 0)
        self._command("qmp_capabilities")

    def _nic_options(self, number):
        far, near = self._far_ends[number].getsockname()[1], self._near_ports[number]
        return [
            ("-device", f"pcie-root-port,id=port{number},chassis={number},slot={number},addr=0x1{number}"),
            ("-netdev", f"socket,id=wire{number},udp=127.0.0.1:{far},localaddr=127.0.0.1:{near}"),
            ("-device", ",".join(f"{name}={value}" for name, value in nic_device(number).items())),
        ]

    def _command(self, verb, **arguments):
        self._monitor.sendall(json.dumps({"execute": verb, "arguments": arguments}).encode())
        return self._await(lambda reply: "return" in reply)["return"]

    def await_reset(self):
        self._await(lambda reply: reply.get("event") == "RESET")

    def _await(self, is_wanted):
        for line in self._replies:
            reply = json.loads(line)
            assert "error" not in reply, reply
            if is_wanted(reply):
                return reply
        raise RuntimeError(f"QEMU ended:\n{self.server.log.read_text()}")

    def set_cable(self, number, plugged):
        self._command("set_link", name=f"nic{number}", up=plugged)

    def unplug(self, number):
        """The guest takes five seconds to let go of it."""
        self._command("device_del", id=f"nic{number}")

    def has_card(self, number):
        return f"nic{number}" in [child["name"] for child in self._command("qom-list", path="/machine/peripheral")]

    def plug_in(self, number):
        self._command("device_add", **nic_device(number))

    def send_frame(self, number, frame):
        self._far_ends[number].sendto(frame, ("127.0.0.1", self._near_ports[number]))

    def stop(self):
        self.server.stop()
        for end in (self._replies, self._monitor, *self._far_ends.values()):
            end.close()
