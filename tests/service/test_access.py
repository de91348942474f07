"""Who may ask, and whether the OpenAPI document is true."""

import os
import subprocess
import sys

import psutil
import pytest

from examples.local_service import SERVE, local_service
from gistline_service.web import access
from gistline_service.web.replies import Refusal
from gistline_service.web.settings import Settings
from tests.support import client_of, run

BODY = {"texts": ["a"]}
KEY = "a-key-for-tests"
# The server takes a client's address from this header when a proxy on loopback sends it.
FROM_AFAR = {"X-Forwarded-For": "203.0.113.9"}


@pytest.fixture(scope="module")
def keyed(desk, news):
    command = [*SERVE, "--classifier", desk, "--summarizer", news]
    with local_service(command, env=os.environ | {"GISTLINE_API_KEY": KEY + "\n"}) as service:
        yield service


@pytest.mark.parametrize("host", ["localhost", "LocalHost:1", "127.0.0.1:3000", "[::1]:3000"])
def test_a_local_host_is_answered(client, host):
    assert client.post("/v1/classify", json=BODY, headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [FROM_AFAR]
    + [
        {"Host": host}
        for host in (
            "example.com",
            "localhost.example.com",
            "127.0.0.1.example.com",
            "a@localhost",
            "",
        )
    ],
    ids=str,
)
def test_without_a_key_strangers_are_told_what_to_set(client, headers):
    replies = [client.get(path, headers=headers) for path in ("/", "/metrics", "/v1/models")]
    for reply in [*replies, client.post("/v1/classify", json=BODY, headers=headers)]:
        assert reply.status_code == 403
        assert "GISTLINE_API_KEY" in reply.json()["error"]["message"]
    assert client.get("/readyz", headers=headers).status_code == 200


def test_a_forwarded_loopback_address_does_not_open_another_interface():
    scope = {"client": ("127.0.0.1", 1), "server": ("192.0.2.1", 3000)}
    with pytest.raises(Refusal, match="only its own machine"):
        access.check_origin(Settings(), scope, {b"host": b"localhost"})
    access.check_origin(Settings(GISTLINE_NO_AUTH=True), scope, {b"host": b"example.com"})


@pytest.mark.parametrize(
    "settings", [{}, {"GISTLINE_API_KEY": " ", "GISTLINE_NO_AUTH": "0"}, {"GISTLINE_NO_AUTH": "?"}]
)
def test_serve_refuses_another_address_unless_told_how_to_guard_it(settings):
    refused = run("serve", "--host", "0.0.0.0", env=os.environ | settings, timeout=60)
    assert refused.returncode == 1
    assert "GISTLINE_NO_AUTH" in refused.stderr


def test_with_a_key_everyone_needs_it_but_for_probes_and_pages(keyed):
    with client_of(keyed) as client:
        for headers in ({}, {"Authorization": f"Bearer {KEY}x"}, {"X-API-Key": b"\xff"}):
            assert client.post("/v1/classify", json=BODY, headers=headers).status_code == 401
            assert client.get("/metrics", headers=headers).status_code == 401
            assert (
                client.get("/v1/models", headers=headers).json()["error"]["code"] == "unauthorized"
            )
        for headers in ({"Authorization": f"bearer {KEY}"}, {"X-API-Key": KEY}):
            afar = headers | FROM_AFAR | {"Host": "example.com"}
            assert client.post("/v1/classify", json=BODY, headers=afar).status_code == 200
        for path in ("/readyz", "/livez", "/healthz", "/", "/docs", "/docs.json"):
            assert client.get(path).status_code == 200
    [worker] = psutil.Process(keyed.process.pid).children()
    assert KEY not in keyed.log() + " ".join(worker.cmdline())


def test_schemathesis_finds_no_reply_outside_the_document(keyed, tmp_path):
    excused = "positive_data_acceptance"  # a schema cannot say which models are served
    options = ["--checks=all", f"--exclude-checks={excused}", "--max-examples=40", "--seed=0"]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{keyed.url}/docs.json"]
    command += [*options, f"--header=Authorization: Bearer {KEY}"]
    local = os.environ | {"NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=local)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 7" in done.stdout
    assert "Traceback" not in keyed.log()
