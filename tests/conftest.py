import pytest
from hypothesis import settings

from tests.lab.lab import start_lab

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def lab():
    with start_lab() as running:
        yield running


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
