from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._sources.vpd import read_vpd
from tests.lab.pollara import vpd_bytes

WHOLE = {"product_name": "Card PN SN", "sku": "SKU-1", "serial_number": "S1"}
VPD = vpd_bytes(*WHOLE.values())


def parse(folder, content):
    (folder / "vpd").write_bytes(content)
    return {field: text for field, text in read_vpd(str(folder / "vpd"))._asdict().items() if text is not None}


def test_fields_are_found_by_tag_and_length(tmp_path):
    assert parse(tmp_path, VPD) == WHOLE


def test_a_cut_off_field_is_left_out(tmp_path):
    for length in range(len(VPD)):
        assert parse(tmp_path, VPD[:length]).items() <= WHOLE.items()


def test_a_blank_eeprom_gives_nothing(tmp_path):
    assert parse(tmp_path, b"\xff" * 512) == parse(tmp_path, bytes(512)) == {}


@given(position=st.integers(0, len(VPD)), noise=st.binary(max_size=20))
def test_any_damage_gives_text_or_nothing(tmp_path_factory, position, noise):
    found = parse(tmp_path_factory.getbasetemp(), VPD[:position] + noise + VPD[position + len(noise) :])
    assert found.keys() <= WHOLE.keys()
    assert all(isinstance(text, str) for text in found.values())
