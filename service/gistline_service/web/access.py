"""Who may ask: whoever has the key, or without one, only this machine."""

import hmac
import re
from functools import lru_cache
from ipaddress import ip_address

from starlette.types import Scope

from gistline_service.web.replies import Refusal
from gistline_service.web.settings import Settings

Headers = dict[bytes, bytes]

HOW_TO_OPEN = (
    "Set GISTLINE_API_KEY to a secret that clients must send, or GISTLINE_NO_AUTH=1 if something "
    "else guards the service."
)
_HOST = re.compile(rb"\[([\da-f:.]{2,45})\](?::\d+)?|([\w.-]{1,255})(?::\d+)?")


@lru_cache(maxsize=64)
def is_loopback(address: str) -> bool:
    try:
        parsed = ip_address(address)
    except ValueError:
        return False
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_loopback


@lru_cache(maxsize=8)
def _is_local_host(header: bytes) -> bool:
    host = _HOST.fullmatch(header.lower())
    name = (host[1] or host[2]).decode() if host else ""
    return name == "localhost" or is_loopback(name)


def check_origin(settings: Settings, scope: Scope, headers: Headers) -> None:
    if not settings.local_only:
        return
    # The client's address can come from a proxy's header, so the socket's own is checked too.
    if not all(scope.get(end) and is_loopback(scope[end][0]) for end in ("client", "server")):
        raise Refusal(403, f"This service answers only its own machine. {HOW_TO_OPEN}")
    # A web page can point its own name at 127.0.0.1, but cannot hide that name.
    if not _is_local_host(headers.get(b"host", b"")):
        raise Refusal(
            403, f"This service answers only to the Host localhost or 127.0.0.1. {HOW_TO_OPEN}"
        )


def check_key(settings: Settings, headers: Headers) -> None:
    if settings.api_key is None:
        return
    key = settings.api_key.get_secret_value().encode()
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    offers = (token.strip() if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b""))
    if not any(hmac.compare_digest(offer, key) for offer in offers):
        raise Refusal(
            401,
            "Send the service's GISTLINE_API_KEY in the header Authorization: Bearer KEY.",
            {"www-authenticate": "Bearer"},
        )
