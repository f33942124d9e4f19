"""Which addresses a request made on a user's behalf may reach. Pure: nothing here connects."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

NAT64 = IPv6Network("64:ff9b::/96")
GLOBAL_UNICAST = IPv6Network("2000::/3")


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    """The address, or the IPv4 address that it carries and that packets would really go to."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv4Address):
        return parsed
    if parsed in NAT64:
        return IPv4Address(parsed.packed[-4:])
    return parsed.ipv4_mapped or parsed.sixtofour or parsed


def is_public(address: str) -> bool:
    target = _unwrapped(address)
    if isinstance(target, IPv6Address) and target not in GLOBAL_UNICAST:
        return False
    return target.is_global and not target.is_multicast


def may_connect(host: str, address: str, port: int, allowed: Iterable[str]) -> bool:
    """Whether `host`, resolved to `address`, is public or is on the operator's list.

    An entry of the list is a host name, `host:port`, an address or a network.
    """
    return is_public(address) or any(_covers(entry, host, address, port) for entry in allowed)


def _covers(entry: str, host: str, address: str, port: int) -> bool:
    entry = entry.strip().lower()
    try:
        return _unwrapped(address) in ip_network(entry, strict=False)
    except ValueError:
        return entry in (host.lower(), f"{host.lower()}:{port}")
