"""The real sudo, for a user who is not root. The user and its rights exist only in a mount namespace."""

import pytest

from tests.lab.expected import pollara_labels
from tests.lab.hosts import Host, cards
from tests.lab.processes import CHECKOUT, SERVERS, Server, accepts_connections, free_port

pytestmark = pytest.mark.root

PACKAGES = CHECKOUT / ".lab/debian"


def test_a_user_with_sudo_labels_and_one_without_is_told_why(fleet, controller, cluster):
    sshd, port = controller.sshd, free_port()
    users = {"root": 0, "sshd": 65534, "ops": 4001, "notty": 4002}
    files = {
        "passwd": "".join(f"{name}:x:{number}:{number}::/:/bin/sh\n" for name, number in users.items()),
        "shadow": "".join(f"{name}:*:1::::::\n" for name in users),
        "sudoers": "Defaults !fqdn, !syslog\nDefaults:notty requiretty\nops,notty ALL=(root) NOPASSWD: ALL\n",
        "pam.d/sudo": "".join(f"{kind} required pam_permit.so\n" for kind in ("auth", "account", "session")),
        "lab_keys": (sshd.folder / "user_key.pub").read_text(),
    }
    for name, content in files.items():
        controller.write(f"etc/{name}", content).chmod(0o440 if name == "sudoers" else 0o644)
    script = f"""
        mount -t tmpfs none /run
        mount -t overlay none -o lowerdir={PACKAGES}/usr:/usr /usr
        mount -t overlay none -o lowerdir={controller.folder}/etc:/etc /etc
        exec {SERVERS}/bin/sshd -D -e -f {controller.folder}/sshd_config
    """
    config = (sshd.folder / "sshd_config").read_text().replace(str(sshd.port), str(port), 1)
    controller.write("sshd_config", config.replace(f"{sshd.folder}/user_key.pub", "/etc/lab_keys"))
    server = Server(controller.folder, "/usr/bin/unshare", "--mount", "/bin/sh", "-ec", script)
    try:
        server.wait_until(lambda: accepts_connections(port))
        # Only root can enter the lab's folder, where the simulated cards are.
        fleet(*(Host(name, cards(2), {"ansible_user": name}) for name in ("ops", "notty")), ansible_port=port)
        run = controller.run(env={"ANSIBLE_BECOME_USER": "root"}, fails=True)
    finally:
        sshd.close_connections()
        server.stop()
    assert cluster.labels("ops") == pollara_labels(2)
    assert "you must have a tty to run sudo" in run.failure_of("notty")
