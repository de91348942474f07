"""Real servers that follow aliases."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psutil

import gistline
from examples.local_service import SERVE, local_service
from gistline_models.batching import usable_cores
from gistline_service import store
from gistline_service.upkeep.versions import save
from tests.support import TICKET_TEXTS, as_json, client_of, metric, swap_labels, wait_for


def answering(service):
    return service.post("/v1/classify", texts=["a"])["model"]


def test_two_servers_follow_promotions_under_load_and_name_the_version_that_answered(variant):
    save(variant("flow", "a"))
    save(swap_labels(variant("flow", "b")))
    texts = TICKET_TEXTS * 3
    expected = {tag: as_json(gistline.load(tag).classify(texts)) for tag in ("flow:a", "flow:b")}
    assert expected["flow:a"] != expected["flow:b"]
    gistline.promote("flow:a", "live")
    command, done = [*SERVE, "--classifier", "flow@live"], threading.Event()

    def keep_asking(service):
        seen = set()
        while not done.wait(0.01):
            reply = service.post("/v1/classify", texts=texts)
            assert reply["results"] == expected[reply["model"]]
            seen.add(reply["model"])
        return seen

    with local_service(command) as one, ThreadPoolExecutor(4) as pool:
        one.post("/v1/classify", texts=["a"])
        with local_service([*command, "--workers", "99"]) as two:
            assert len(psutil.Process(two.process.pid).children()) == min(usable_cores(), 99)
            # The second server has neither wiped the first one's metrics nor shares them.
            assert (metric(one, "results_total"), metric(two, "results_total")) == (1, 0)
            for _ in range(10):
                answering(two)
            assert metric(two, "results_total") == 10

            clients = [pool.submit(keep_asking, service) for service in (one, two) * 2]
            try:
                for _ in range(2):
                    for move, tag in ((gistline.promote, "flow:b"), (gistline.rollback, "flow")):
                        now = move(tag, "live")
                        wait_for(lambda now=now: answering(one) == answering(two) == now)
            finally:
                done.set()
            assert set().union(*(client.result() for client in clients)) == set(expected)
        assert metric(one, "model_info", version="a") == metric(one, "model_info") == 1


def test_the_old_version_serves_on_when_the_new_one_cannot_load(variant):
    for version in ("old", "new", "next"):
        save(variant("hold", version))
        gistline.promote("hold:old", "live")
    gistline.promote("hold:new", "live")
    promoted = (history := store.root() / "hold" / "aliases.json").read_bytes()
    gistline.rollback("hold", "live")
    (store.root() / "hold" / "new" / "student.onnx").write_bytes(b"")

    with (
        local_service([*SERVE, "--classifier", "hold@live"]) as service,
        client_of(service) as client,
    ):

        def problem():
            return client.get("/v1/models").json()["models"][0]["problem"]

        for content, cause in (
            (b"{", "Cannot read the alias."),
            (promoted, "Cannot load version new."),
        ):
            history.write_bytes(content)
            wait_for(lambda cause=cause: problem() == cause)
            assert (answering(service), metric(service, "model_behind")) == ("hold:old", 1)
        assert "hold:new is damaged" in service.log()
        gistline.promote("hold:next", "live")
        wait_for(lambda: answering(service) == "hold:next" and problem() is None)


def test_of_several_classifiers_a_request_names_one(desk, news, variant):
    for version, alias in (("a", "live"), ("b", "trial")):
        save(variant("rank", version))
        gistline.promote(f"rank:{version}", alias)
    flags = [f"--classifier={model}" for model in (desk, desk, "rank@live", "rank@trial")]
    with (
        local_service([*SERVE, *flags, "--summarizer", news]) as service,
        client_of(service) as client,
    ):
        listed = client.get("/v1/models").json()["models"]
        assert [(model["model"], model["alias"]) for model in listed] == [
            (news, None),
            (desk, None),
            ("rank:a", "live"),
            ("rank:b", "trial"),
        ]
        for name, tag in {"desk": desk, "rank@trial": "rank:b", "rank:a": "rank:a"}.items():
            assert service.post("/v1/classify", texts=[], model=name) == {
                "model": tag,
                "results": [],
            }
        for name, status in {None: 422, "rank": 422, "news": 404, "des": 404}.items():
            reply = client.post("/v1/classify", json={"texts": ["a"], "model": name})
            assert reply.status_code == status
            assert "rank@live, rank@trial" in reply.json()["error"]["message"]
        assert service.post("/v1/summarize", texts=["a"])["model"] == news
