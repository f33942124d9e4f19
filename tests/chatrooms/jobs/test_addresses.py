"""The address rule as a pure function: no test here opens a connection."""

from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.jobs.http.addresses import is_public, may_connect

NOT_PUBLIC = [
    *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.5", "172.16.0.1", "192.168.1.1"),
    *("169.254.0.7", "100.64.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
    *("::1", "::", "fe80::1", "fe80::1%eth0", "fc00::1", "fec0::1", "ff02::1", "::10.0.0.5"),
    *("::ffff:10.0.0.5", "64:ff9b::10.0.0.5", "64:ff9b:1::1", "2002:a00:5::1", "2001::1"),
]


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_addresses_outside_the_internet_are_refused(address):
    assert not may_connect("hooks.example", address, 443, [])


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses_need_no_listing(address):
    assert may_connect("hooks.example", address, 443, [])


@given(st.ip_addresses(v=4))
def test_wrapping_an_address_in_ipv6_changes_nothing(address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for wrapped in f"::ffff:{address}", f"64:ff9b::{address}", str(six_to_four):
        assert is_public(wrapped) == is_public(str(address))


@pytest.mark.parametrize(
    ("entry", "allowed"),
    [
        ("ERP.example", True),
        ("erp.example:8080", True),
        ("10.0.0.5", True),
        ("10.0.0.0/24", True),
        ("erp.example:9090", False),
        ("example", False),
        ("10.0.1.0/24", False),
        ("fc00::/7", False),
    ],
)
def test_the_operator_lists_names_ports_addresses_and_networks(entry, allowed):
    assert may_connect("erp.example", "10.0.0.5", 8080, [entry]) is allowed
