"""A guest serves many tests. Each finds it sound, and leaves its hardware as it found it."""

import pytest

from tests.lab.expected import requirement
from tests.lab.machine import NAME, Machine

INVENTORY = {
    "ainic_fabric": ["8086:10d3"],
    "ainic_classes": {"training": [requirement("fabric.health", "In", "ok")]},
}


@pytest.fixture(scope="session")
def machine(lab):
    with Machine(lab.folder / "machine", lab.cluster) as running:
        running.install_readers(lab.collections)
        yield running


@pytest.fixture
def operator(lab, machine):
    """A controller that logs in as a user with sudo, and leaves all else to Ansible's defaults."""
    controller = lab.controller()
    for name in ("SSH_COMMON_ARGS", "PYTHON_INTERPRETER", "REMOTE_TMP", "BECOME_USER"):
        del controller.env[f"ANSIBLE_{name}"]
    controller.env.update(ANSIBLE_REMOTE_USER="ops", ANSIBLE_SSH_ARGS=f"-F {machine.ssh_config}", ANSIBLE_TIMEOUT="60")
    variables = {**INVENTORY, "ainic_kubeconfig": str(lab.cluster.kubeconfig)}
    controller.write("inventory/hosts.yml", {"all": {"vars": variables}, "kube_node": {"hosts": {NAME: {}}}})
    return controller


@pytest.fixture
def guest(machine, operator):
    """With its agent at work, and no memory of an earlier test's faults or pods."""
    if not machine.is_fit or machine.history["pods_take_ports"]:
        operator.run("-e", "ainic_agent=true ainic_accept_hardware=true")
        machine.becomes_fit()
    return machine
