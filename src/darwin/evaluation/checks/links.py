"""Checks on the links in an output."""

import ipaddress
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

from darwin.evaluation.checks import NOWHERE, CheckFields, Surroundings
from darwin.evaluation.checks.calls import CallCheck
from darwin.signals.records import Output

_LINK = re.compile(r"""https?://(?:[^\s<>"'`()\[\]。，、）」]|\([^\s()]*\)|(?<=//)\[[\da-f:.]+\])+""", re.IGNORECASE)
_MAX_LINKS, _MAX_REQUESTS_PER_LINK, _TIMEOUT_SECONDS = 100, 5, 10
_NOT_FOUND_STATUSES = (404, 410)


def _find_links(text: str) -> list[str]:
    return list(dict.fromkeys(link.rstrip(".,;:!?*_") for link in _LINK.findall(text)))


class LinksOpened(CallCheck):
    """The agent opened every link that it cites. This needs no network."""

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool:
        opened = (link for call in output.calls if call.access != "write" for link in _find_links(call.text))
        return set(map(_normalize_link, _find_links(output.text))) <= set(map(_normalize_link, opened))


def _normalize_link(link: str) -> str:
    return link.partition("#")[0].rstrip("/")


class LinksResolve(CheckFields):
    """Every link resolves. Undecided without `check_links`, and for a private address not in `private_hosts`."""

    looks_around: ClassVar[bool] = True

    def passes(self, output: Output, where: Surroundings = NOWHERE) -> bool | None:
        links = _find_links(output.text)
        if links and (not where.check_links or len(links) > _MAX_LINKS):
            return None
        with ThreadPoolExecutor(8) as pool:
            results = set(pool.map(lambda link: _probe_link(link, where.private_hosts), links))
        return False if False in results else None if None in results else True


def _probe_link(link: str, private_hosts: tuple[str, ...]) -> bool | None:
    """Return whether `link` leads to a page, or None if that is unknown or its address is not allowed."""
    import httpx

    try:
        url = httpx.URL(link)
        for _ in range(_MAX_REQUESTS_PER_LINK):
            if not (address := _resolve_allowed_address(url.raw_host.decode(), url.port, private_hosts)):
                return None
            # Connect to the validated address: a second DNS lookup could return another.
            target, extensions = url.copy_with(host=address, userinfo=b""), {"sni_hostname": url.raw_host.decode()}
            client = httpx.Client(trust_env=False, timeout=_TIMEOUT_SECONDS, headers={"Host": url.netloc.decode()})
            with client, client.stream("GET", target, extensions=extensions) as response:
                if not response.has_redirect_location:
                    # A site that blocks robots or has a server error may still have the page.
                    return (
                        True if response.is_success else False if response.status_code in _NOT_FOUND_STATUSES else None
                    )
                url = url.join(response.headers["Location"])
    except socket.gaierror as error:
        return False if error.errno == socket.EAI_NONAME else None
    except httpx.InvalidURL, UnicodeError:
        return False
    except httpx.HTTPError:
        return None
    return False


def _resolve_allowed_address(host: str, port: int | None, private_hosts: tuple[str, ...]) -> str | None:
    addresses = [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    is_listed = not {host, f"{host}:{port}"}.isdisjoint(entry.lower() for entry in private_hosts)
    return addresses[0] if is_listed or all(map(_is_public, addresses)) else None


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_global and not (address.is_multicast or address.is_reserved)
