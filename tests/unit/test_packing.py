import pytest

from plugins.module_utils._packing import PIECE, pack, unpack


@pytest.mark.parametrize("length", [0, PIECE - len('{"text": "\\u00e4"}'), 3 * PIECE])
def test_a_record_of_any_size_comes_back_whole(length):
    record = {"text": "ä" + "x" * length}
    assert unpack(pack(record)) == record
