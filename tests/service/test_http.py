"""The service, through a real server."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import bentoml
import httpx
import psutil
import pytest

from examples.local_service import SERVE, local_service
from gistline_models.batching import usable_cores
from gistline_service.web.schemas import MOST_BODY_BYTES, MOST_TEXTS
from tests.support import NEWS_TEXTS, TICKET_TEXTS, as_json, folder_of, metric, varied_texts

JSON = {"Content-Type": "application/json"}


def test_answers_are_the_python_apis(service, summarizer, classifier):
    texts = [*NEWS_TEXTS[:3], "", "word " * 5000]
    assert service.post("/v1/summarize", texts=texts, max_words=6) == {
        "model": summarizer.name,
        "results": as_json(summarizer.summarize(texts, max_words=6)),
    }
    assert service.post("/v1/classify", texts=texts, top_k=2, explain=True) == {
        "model": classifier.name,
        "results": as_json(classifier.classify(texts, top_k=2, explain=True)),
    }


def test_alternatives_and_explanations_come_only_when_asked_for(service, summarizer):
    [plain] = service.post("/v1/summarize", texts=NEWS_TEXTS[:1])["results"]
    assert set(plain) == {"summary", "status", "truncated"}
    options = {"alternatives": 3, "explain": True, "max_chars": 50}
    results = service.post("/v1/summarize", texts=NEWS_TEXTS[:2], **options)["results"]
    assert results == as_json(summarizer.summarize(NEWS_TEXTS[:2], **options))
    assert results[0]["alternatives"]
    assert results[0]["explanation"]["words"]


def test_32_clients_get_the_answers_of_one_batch(service, summarizer, classifier):
    texts = varied_texts(200)
    for verb, answer in (("summarize", summarizer.summarize), ("classify", classifier.classify)):
        with ThreadPoolExecutor(32) as pool:
            replies = [pool.submit(service.post, f"/v1/{verb}", texts=[text]) for text in texts]
        assert [reply.result()["results"][0] for reply in replies] == as_json(answer(texts))


def test_31_good_requests_beside_a_bad_one(client, summarizer):
    texts = varied_texts(31)
    with ThreadPoolExecutor(32) as pool:
        bad, *good = pool.map(
            lambda text: client.post("/v1/summarize", json={"texts": [text]}), [7, *texts]
        )
    assert bad.status_code == 422
    expected = [[result] for result in as_json(summarizer.summarize(texts))]
    assert [reply.json()["results"] for reply in good] == expected


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"texts": ["private words', "Invalid JSON"),
        (b"", "Invalid JSON"),
        (b'{"texts": ["private words \\ud800"]}', "Invalid JSON"),
        (b'{"texts": ["private words \xff"]}', "Invalid JSON"),
        (b"[" * 100_000, "Invalid JSON"),
        (b"{}", "texts: Field required"),
        (b'{"texts": "private words"}', "texts: Input should be a valid array"),
        (b'{"texts": ["private words", null]}', "texts.1"),
        (b'{"texts": ["private words"], "max_words": 0}', "max_words"),
        (b'{"texts": ["private words"], "max_words": NaN}', "max_words"),
        (b'{"texts": ["private words"], "alternatives": 11}', "alternatives"),
        (b'{"texts": ["private words"], "maxwords": 5}', "maxwords"),
        (json.dumps({"texts": ["a"] * (MOST_TEXTS + 1)}).encode(), "at most 1000"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_malformed_request_gets_its_cause_and_leaves_no_trace(service, client, body, cause):
    reply = client.post("/v1/summarize", content=body, headers=JSON)
    assert (reply.status_code, reply.json()["error"]["code"]) == (422, "invalid_request")
    assert cause in reply.json()["error"]["message"]
    assert "private words" not in reply.text + service.log()
    assert "Traceback" not in service.log()


def test_every_other_refusal_has_the_same_shape(client):
    replies = {
        404: client.get("/v2/anything"),
        405: client.get("/v1/classify"),
        413: client.post("/v1/classify", content=b" " * (MOST_BODY_BYTES + 1), headers=JSON),
        415: client.post("/v1/classify", data={"texts": '["a"]'}),
    }
    documented = client.get("/docs.json").json()["paths"]["/v1/classify"]["post"]["responses"]
    for status, reply in replies.items():
        assert reply.status_code == status
        assert reply.json()["error"]["code"] == documented[str(status)]["description"]


def test_openapi_describes_the_real_fields(service, client):
    schemas = client.get("/docs.json").json()["components"]["schemas"]
    example = schemas["SummarizeRequest"]["properties"]["texts"]["examples"][0]
    for path, name in (("/v1/summarize", "Summary"), ("/v1/classify", "Classification")):
        [result] = service.post(path, texts=example)["results"]
        assert set(result) == set(schemas[name]["required"])


def test_metrics_count_what_happened_and_no_client_can_add_a_series(service, client, classifier):
    def counts():
        return [
            metric(service, "requests_total", endpoint="/v1/classify", status="200"),
            metric(service, "request_seconds_count", endpoint="/v1/classify"),
            metric(service, "requests_total", endpoint="other", status="404"),
            metric(service, "batch_size_sum", model=classifier.name),
            metric(service, "results_total", status="empty"),
            metric(service, "labels_total", label="card_arrival"),
        ]

    before = counts()
    service.post("/v1/classify", texts=["My card has not arrived yet", "", ""])
    client.post("/v1/classify", json={"texts": [], "model": "private-name"})
    client.get("/private-path?private-query")
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 1, 3, 2, 1]
    assert metric(service, "model_info", version=classifier.name.partition(":")[2]) == 1
    assert "private" not in service.get("/metrics") + service.log()


def test_bentomls_own_client_works(service):
    with bentoml.SyncHTTPClient(service.url) as theirs:
        reply = theirs.classify({"texts": ["My card has not arrived yet"]})
    assert reply["results"][0]["label"] == "card_arrival"


def test_it_listens_on_loopback_alone(service):
    listening = psutil.Process(service.process.pid).net_connections()
    assert {c.laddr.ip for c in listening if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.skipif(sys.platform != "linux", reason="reads a process's memory maps")
def test_a_worker_with_both_starters_is_small_and_has_no_torch(service):
    texts = varied_texts(300) + [" ".join(NEWS_TEXTS)] * 8
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(lambda p: service.post(p, texts=texts), ["/v1/summarize", "/v1/classify"] * 2)
        )
    [worker] = psutil.Process(service.process.pid).children()
    libraries = " ".join(mapped.path for mapped in worker.memory_maps())
    assert "onnxruntime" in libraries
    assert "libtorch" not in libraries
    assert worker.memory_info().rss < 400e6
    assert worker.environ()["BENTOML_DO_NOT_TRACK"] == "true"
    assert worker.num_threads() <= usable_cores() + 2
    assert worker.environ()["ORT_DISABLE_TELEMETRY"] == "1"


def test_once_a_model_is_named_only_it_is_served(desk, tmp_path):
    shutil.copytree(folder_of(desk), tmp_path / "my model")
    with local_service([*SERVE, "--classifier", "./my model"], cwd=tmp_path) as service:
        assert service.post("/v1/classify", texts=TICKET_TEXTS[:1])["model"] == desk
        reply = httpx.post(f"{service.url}/v1/summarize", json={"texts": ["a"]}, trust_env=False)
    assert reply.status_code == 404
    assert "--summarizer" in reply.json()["error"]["message"]
    assert service.process.returncode == 0
