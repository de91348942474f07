import pytest

from gistline_models.batching import usable_cores
from gistline_service.web.settings import Settings


@pytest.mark.parametrize(
    ("quota", "workers", "expected"), [(2, "", (1, 2)), (2, "8", (2, 1)), (16, "3", (3, 5))]
)
def test_workers_and_threads_fit_a_quota_on_a_large_host(monkeypatch, quota, workers, expected):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    context = "joblib.externals.loky.backend.context"
    monkeypatch.setattr(f"{context}._cpu_count_cgroup", lambda _: quota)
    monkeypatch.setenv("GISTLINE_WORKERS", workers)
    usable_cores.cache_clear()
    try:
        settings = Settings.from_environment()
        assert (settings.processes, settings.threads) == expected
    finally:
        usable_cores.cache_clear()
