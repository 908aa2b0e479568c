"""Label sets that several tests expect, spelled out by hand."""


def fabric_labels(count, vendor, model, firmware_version, **changes):
    values = {"count": str(count), "vendor": vendor, "model": model, "firmware_version": firmware_version}
    values.update({"link_layer": "ethernet", "port_speed_mbps": "400000", "mtu": "9000", "health": "ok", **changes})
    return {f"fabric.nicfleet/{name.replace('_', '-')}": value for name, value in values.items() if value is not None}


def gpu_labels(count, vendor="amd", model="mi300x", health="ok"):
    values = {"count": str(count), "vendor": vendor, "model": model, "health": health}
    return {f"gpu.nicfleet/{name}": value for name, value in values.items()}


def pollara_labels(count, domain="amd.com", health="ok", mtu="9000", **changes):
    """The labels of `count` default cards. Name a change with _ for -; None leaves the label out."""
    values = {
        "count": str(count),
        "product-name": "POLLARA_1x400G_QSFP112",
        "port-count": str(count),
        "port-speed": "400G",
        "firmware-version": "1.117.5-a-56",
        "profile": "pf1_vf1",
        "driver-name": "ionic",
        "driver-version": "25.06.4.001",
        "port-speed-mbps": "400000",
        "bandwidth-mbps": str(count * 400000),
        "vf-count": "0",
        **{name.replace("_", "-"): value for name, value in changes.items()},
    }
    labels = {f"{domain}/nic.{name}": value for name, value in values.items()}
    labels.update({f"{domain}/{name}": values[name] for name in ("driver-name", "driver-version")})
    shared = {name.replace("-", "_"): values[name] for name in ("firmware-version", "port-speed-mbps")}
    labels.update(fabric_labels(count, "amd", "pollara-1q400p", health=health, mtu=mtu, **shared))
    return {key: value for key, value in labels.items() if value is not None}


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def assert_contains(found, stored, place):
    """A later report has all that an earlier one had."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_contains(found[key], value, f"{place}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), place
        for pair in zip(found, stored):
            assert_contains(*pair, place)
    elif not place.endswith(("detail", "cpu_architecture")):
        assert found == stored, place
