"""Label sets that several tests expect, spelled out by hand."""


def pollara_labels(count, domain="amd.com", health="ok", **changes):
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
    labels["fabric.nicfleet/health"] = health
    return {key: value for key, value in labels.items() if value is not None}


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}
