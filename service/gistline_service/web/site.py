"""The replies that never change: the page, the API docs and what they load."""

import json
from pathlib import Path

from gistline_service.web import openapi
from gistline_service.web.replies import Reply

PAGES = Path(__file__).with_name("pages")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
ADDRESSES = {"index.html": "/", "docs.html": "/docs"}
# Swagger's page styles its elements in place.
POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
FROM_BENTOML = ("/static_content/swagger-ui.css", "/static_content/swagger-ui-bundle.js")


def fixed_replies(needs_key: bool) -> dict[str, Reply]:
    headers = {"content-security-policy": POLICY, "cache-control": "no-cache"}
    replies = {
        ADDRESSES.get(file.name, f"/{file.name}"): Reply(
            file.read_bytes(), f"{TYPES[file.suffix]}; charset=utf-8", headers=headers
        )
        for file in PAGES.iterdir()
        if file.suffix in TYPES
    }
    return replies | {"/docs.json": Reply(json.dumps(openapi.document(needs_key)).encode())}
