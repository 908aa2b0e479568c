import itertools

import pytest

from plugins.module_utils._host.discovery import discover


@pytest.fixture
def read(tmp_path):
    """Return the facts of a simulated host, which is built first if need be."""
    numbers = itertools.count()

    def facts_of(host, **options):
        if not host.root:
            host.build(tmp_path / str(next(numbers)))
        return discover(str(host.root), **{"nicctl_path": None, "nicctl_timeout": 20, "subsystem_ids": {}, **options})

    return facts_of
