"""`make demo`: label and audit a small mixed fleet."""

import signal
import sys

from .controller import AUDIT
from .hosts import Card, Host, cards, other_model
from .lab import start_lab
from .processes import CHECKOUT

CLASSES = {
    "training": [
        {"key": "fabric.health", "operator": "In", "values": ["ok"]},
        {"key": "nic.count", "operator": "Gte", "values": [8]},
        {"key": "nic.firmware-version", "operator": "Gte", "values": ["1.117.5-a-45"]},
        {"key": "gpu.count", "operator": "Gte", "values": [8]},
        {"key": "memory.gib", "operator": "Gte", "values": [1024]},
    ]
}


def demo_fleet():
    return [
        Host("eight-cards", cards(8), {"node_labels": {"rack": "r1"}}, gpus=8),
        Host("dead-link", [*cards(7), Card(link_up=False)], gpus=8),
        Host("two-models", [*cards(2), other_model(pcie_width=8)], gpus=4),
        Host("vm", [Card()], vm=True, memory_kb=65_000_000),
        Host("no-cards", variables={"node_labels": {"rack": "r2"}}),
    ]


def main():
    signal.signal(signal.SIGTERM, lambda *_signal: sys.exit(1))
    print("Starting etcd, kube-apiserver and sshd on loopback. The cards are simulated.", flush=True)
    with start_lab() as lab:
        controller = lab.controller()
        hosts = controller.build(demo_fleet())
        lab.cluster.join(hosts)
        report = CHECKOUT / "ainic-report"
        kubeconfig = str(lab.cluster.kubeconfig)
        controller.set_inventory(
            hosts, ainic_kubeconfig=kubeconfig, ainic_classes=CLASSES, ainic_report_dir=str(report)
        )

        print("\n$ ansible-playbook -i inventory nicfleet.ainic.label_nics")
        print(controller.run(env={"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"}).output)
        columns = [f"amd.com/nic.{name}" for name in ("count", "port-speed", "firmware-version", "driver-name")]
        for arguments in (
            ["get", "nodes", "-L", ",".join([*columns, "fabric.nicfleet/health", "class.nicfleet/training", "rack"])],
            ["get", "nodes", "-l", "class.nicfleet/training=true"],
            ["label", "node", "two-models", "--list"],
        ):
            lines = lab.cluster.kubectl(*arguments).splitlines()
            print(
                f"$ kubectl {' '.join(arguments)}", *(sorted(lines) if "--list" in arguments else lines), "", sep="\n"
            )

        print("$ ansible-playbook -i inventory nicfleet.ainic.audit_nics    # exits non-zero: this fleet has faults")
        print(*controller.run(playbook=AUDIT, fails=True).summary, sep="\n")
    print(f"\nThe lab is stopped. Open {report}/report.html in a browser.")


if __name__ == "__main__":
    main()
