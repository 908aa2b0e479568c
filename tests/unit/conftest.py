import itertools

import pytest


@pytest.fixture
def read(tmp_path):
    """Return the facts of a simulated host, which is built first if need be."""
    numbers = itertools.count()

    def facts_of(host, **options):
        if not host.root:
            host.build(tmp_path / str(next(numbers)))
        return host.facts(**options)

    return facts_of
