"""A real server with more work than it can do at once."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from examples.local_service import SERVE, local_service
from gistline_service.web.bodies import MOST_HELD_BYTES
from gistline_service.web.schemas import MOST_BODY_BYTES
from tests.support import NEWS_TEXTS, client_of, metric, varied_texts, wait_for

MINUTES_OF_WORK = json.dumps({"texts": [" ".join(NEWS_TEXTS)] * 1000, "alternatives": 10}).encode()


@contextmanager
def sending(service, body, length=None):
    """A client that sends a request, reads nothing and leaves."""
    with socket.create_connection(("127.0.0.1", int(service.url.rpartition(":")[2]))) as line:
        line.sendall(
            b"POST /v1/summarize HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s" % (length or len(body), body)
        )
        yield line


def test_single_texts_flow_beside_a_large_request_which_is_dropped_with_its_client(service):
    before = metric(service, "results_total")
    with sending(service, MINUTES_OF_WORK):
        wait_for(lambda: metric(service, "queue_requests") == 1)
        for text in NEWS_TEXTS[:3]:
            assert service.post("/v1/summarize", texts=[text])["results"][0]["summary"]
        assert metric(service, "queue_requests") == 1
    wait_for(lambda: metric(service, "requests_total", status="499") == 1)
    assert metric(service, "queue_requests") == 0
    assert metric(service, "results_total") - before < 500


def test_a_body_over_the_limit_is_refused_before_it_is_sent_or_as_it_streams(service, client):
    with sending(service, b"", length=MOST_BODY_BYTES + 1) as line:
        assert line.recv(100).startswith(b"HTTP/1.1 413")
    chunks = (b" " * 2**20 for _ in range(11))
    reply = client.post(
        "/v1/classify", content=chunks, headers={"Content-Type": "application/json"}
    )
    assert reply.status_code == 413


def test_unfinished_uploads_cannot_fill_the_memory_or_keep_small_requests_out(service, client):
    def status_of(text):
        return client.post("/v1/classify", json={"texts": [text]}).status_code

    with ExitStack() as uploads:
        for _ in range(7):
            uploads.enter_context(sending(service, b" " * (MOST_HELD_BYTES // 8), MOST_BODY_BYTES))
        wait_for(lambda: status_of("a" * (MOST_BODY_BYTES - 100)) == 429)
        assert status_of("a") == 200
    wait_for(lambda: status_of("a" * (MOST_BODY_BYTES - 100)) == 200)


def test_a_full_queue_gets_429_and_sigterm_finishes_what_was_accepted():
    command = [*SERVE, "--summarizer", "starter-summarizer", "--max-queue", "2"]
    with (
        local_service(command) as service,
        client_of(service) as client,
        ThreadPoolExecutor() as pool,
    ):
        with sending(service, MINUTES_OF_WORK), sending(service, MINUTES_OF_WORK):
            wait_for(lambda: metric(service, "queue_requests") == 2)
            reply = client.post("/v1/summarize", json={"texts": ["a"]})
            assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
            assert reply.json()["error"]["code"] == "overloaded"
            assert client.get("/readyz").status_code == 200
        wait_for(lambda: metric(service, "queue_requests") == 0)

        accepted = [
            pool.submit(service.post, "/v1/summarize", texts=varied_texts(600)) for _ in "ab"
        ]
        wait_for(lambda: metric(service, "queue_requests") == 2)
        service.process.terminate()
        assert [len(reply.result()["results"]) for reply in accepted] == [600, 600]
        assert service.process.wait(60) == 0
        assert "Traceback" not in service.log()
