"""Where others can reach the server. Nothing here sends a packet."""

import socket
from ipaddress import ip_address

import psutil

EVERY_INTERFACE = ("0.0.0.0", "::")
# Interfaces that no room is on.
VIRTUAL = ("docker", "br-", "bridge", "veth", "vir", "vmnet", "vmware", "vboxnet", "utun", "tun")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def for_the_class(host: str, port: int) -> list[str]:
    """The likeliest first. There are none if only this computer can connect."""
    hosts = _own_addresses() if host in EVERY_INTERFACE else [] if is_loopback(host) else [host]
    return [f"http://[{each}]:{port}" if ":" in each else f"http://{each}:{port}" for each in hosts]


def _own_addresses() -> list[str]:
    up = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        (name.lower().startswith(VIRTUAL), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET and not is_loopback(entry.address)
    ]
    return [each for _, each in sorted(found, key=lambda pair: pair[0]) if not ip_address(each).is_link_local]
