import pytest
from hypothesis import settings

from tests.lab.agents import AgentHost
from tests.lab.in_process import Machines
from tests.lab.lab import start_lab

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lab():
    with start_lab(quick_python=True) as running:
        yield running


@pytest.fixture(scope="session")
def machines(tmp_path_factory):
    return Machines(tmp_path_factory.mktemp("machines"))


@pytest.fixture
def cluster(lab):
    lab.cluster.delete_nodes()
    return lab.cluster


@pytest.fixture
def controller(lab):
    yield lab.controller()
    lab.sshd.close_connections()


@pytest.fixture
def fleet(controller, cluster):
    """Build hosts, give each a Node, and write an inventory that points at the cluster."""

    def create(*hosts, node_labels_before=None, **variables):
        controller.build(hosts)
        cluster.join(hosts, node_labels_before)
        controller.set_inventory(hosts, **{"ainic_kubeconfig": str(cluster.kubeconfig), **variables})
        return hosts

    return create


@pytest.fixture
def agents(controller, cluster):
    """Like `fleet`, for hosts that can run the agent. Takes pairs of a host and the options of AgentHost too."""
    made = []

    def create(*entries, **variables):
        pairs = [entry if isinstance(entry, tuple) else (entry, {}) for entry in entries]
        hosts = controller.build(host for host, _options in pairs)
        made.extend(AgentHost(host, cluster, **options) for host, options in pairs)
        cluster.join(hosts)
        controller.set_inventory(hosts, **{"ainic_kubeconfig": str(cluster.kubeconfig), **variables})
        return made

    yield create
    for agent in made:
        agent.kill()
    assert not [
        agent.journal for agent in made if (agent.host.root / "journal").exists() and "Traceback" in agent.journal
    ]
