import pytest

from plugins.module_utils._errors import AinicError
from plugins.module_utils._rules.removal import stop_mass_removal


@pytest.mark.parametrize(("allowed", "cluster_size"), [(5, 6), (5, 29), (6, 30), (1000, 5000)])
def test_the_stop_needs_more_than_five_nodes_and_more_than_a_fifth(allowed, cluster_size):
    removals = {"unharmed": [], **{f"n{number}": ["rack"] for number in range(allowed)}}
    stop_mass_removal(removals, cluster_size)
    with pytest.raises(
        AinicError, match=f"from {allowed + 1} of {cluster_size} Nodes .*rack.*ainic_allow_mass_removal"
    ):
        stop_mass_removal({**removals, "one-more": ["rack"]}, cluster_size)
