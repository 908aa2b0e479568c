import itertools

import pytest

from tests.lab.diary import Diary
from tests.lab.in_process import World


@pytest.fixture
def read(tmp_path):
    """Return the facts of a simulated host, which is built first if need be."""
    numbers = itertools.count()

    def facts_of(host, **options):
        if not host.root:
            host.build(tmp_path / str(next(numbers)))
        return host.facts(**options)

    return facts_of


@pytest.fixture
def diary(tmp_path):
    return Diary(tmp_path)


@pytest.fixture
def world(machines, tmp_path):
    return World(machines, tmp_path)
