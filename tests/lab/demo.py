"""`make demo`: label and audit a small mixed fleet."""

import signal
import sys

from .controller import AUDIT, STATUS, WITH_CALLBACK
from .fleets import railed, swap_cables
from .hosts import Host
from .lab import start_lab
from .processes import CHECKOUT
from .rdma_nics import Nic, front_end


def demo_fleet():
    hosts = [railed(f"gpu-a{number}", "a", variables={"node_labels__rack": {"rack": "r1"}}) for number in range(1, 6)]
    hosts[1].cards[7].link_up = False
    swap_cables(hosts[3], 2, 3)
    for number in range(1, 3):
        hosts.append(
            railed(f"gpu-b{number}", "b", make=Nic, gpu_id="10de:2330", variables={"node_labels__rack": {"rack": "r2"}})
        )
        hosts[-1].nics.append(front_end())
    hosts[-1].nics[4].pcie_width = 4
    return [*hosts, Host("cpu-1")]


def main():
    signal.signal(signal.SIGTERM, lambda *_signal: sys.exit(1))
    print("Starting etcd, kube-apiserver and sshd on loopback. The cards are simulated.", flush=True)
    with start_lab() as lab:
        controller = lab.controller()
        hosts = controller.build(demo_fleet())
        lab.cluster.join(hosts)
        report = CHECKOUT / "ainic-report"
        kubeconfig = str(lab.cluster.kubeconfig)
        controller.set_inventory(hosts, ainic_kubeconfig=kubeconfig, ainic_report_dir=str(report))
        for name in ("all/ainic.yml", "k8s_cluster.yml"):
            example = CHECKOUT / "inventory.example/group_vars" / name
            controller.write(f"inventory/group_vars/{name}", example.read_text())

        controller.env.update(WITH_CALLBACK)

        print("\n$ ansible-playbook -i inventory nicfleet.ainic.label_nics")
        print(controller.run().output)
        print("# A GPU of gpu-a5 falls off the bus.\n$ ansible-playbook -i inventory nicfleet.ainic.label_nics")
        hosts[4].gpus = 7
        hosts[4].build()
        print(controller.run().output)
        columns = [f"fabric.nicfleet/{name}" for name in ("model", "count", "leaf-group", "health")]
        for arguments in (
            ["get", "nodes", "-L", ",".join([*columns, "class.nicfleet/training", "rack"])],
            ["get", "nodes", "-L", "gpu.nicfleet/count,gpu.nicfleet/health"],
            ["get", "nodes", "-l", "class.nicfleet/training=true"],
            ["get", "node", "gpu-a5", "-o", r"jsonpath={.metadata.annotations.nicfleet/status}"],
            ["label", "node", "gpu-a1", "--list"],
        ):
            lines = lab.cluster.kubectl(*arguments).splitlines()
            print(
                f"$ kubectl {' '.join(arguments)}", *(sorted(lines) if "--list" in arguments else lines), "", sep="\n"
            )

        print("$ ansible-playbook -i inventory nicfleet.ainic.audit_nics    # exits non-zero: this fleet has faults")
        print(controller.run(playbook=AUDIT, fails=True).output)
        print("$ ansible-playbook -i inventory nicfleet.ainic.fleet_status    # asks only the API server")
        print(controller.run(playbook=STATUS, fails=True).output)
    print(f"The lab is stopped. Open {report}/report.html in a browser.")


if __name__ == "__main__":
    main()
