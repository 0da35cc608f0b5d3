from typing import Annotated

import numpy as np

from engine import uploads
from engine.continual.classifier_bias import ClassifierBiasSettings
from engine.experiment import Result, Run
from engine.jobs.cache import ResultCache
from engine.jobs.request import Request
from engine.settings import About, Settings

SETTINGS = ClassifierBiasSettings()


def large_run(settings=SETTINGS):
    return Run(settings, Result({"noise": np.random.default_rng(0).bytes(100_000)}), "cpu", 1.0)


def test_a_run_outlives_its_process(tmp_path):
    ResultCache(tmp_path).put(Request(SETTINGS), large_run())
    assert ResultCache(tmp_path).get(Request(SETTINGS)) == large_run()


def test_the_key_follows_what_decides_the_result(monkeypatch):
    key = Request(SETTINGS).key
    assert Request(SETTINGS.but(memory=7)).key == key  # naive training has no memory
    assert Request(SETTINGS.but(seed=1)).key != key
    assert Request(SETTINGS, device="cpu").key != key
    monkeypatch.setattr("engine.jobs.request.engine_digest", lambda: "other code")
    assert Request(SETTINGS).key != key


def test_a_hit_carries_the_settings_that_were_asked_for(tmp_path):
    cache = ResultCache(tmp_path)
    cache.put(Request(SETTINGS), large_run())
    assert cache.get(Request(SETTINGS.but(memory=7))).settings.memory == 7


def test_a_viewers_own_data_stays_off_the_disk(tmp_path):
    class Own(Settings):
        experiment = "own"
        data: Annotated[str, About("Data", "A file.", or_file=True)] = ""

    upload = uploads.hold("mine.csv", b"a,b")
    cache, private = ResultCache(tmp_path), Request(Own(data=upload.token))
    cache.put(private, large_run())
    assert cache.get(private)
    assert ResultCache(tmp_path).get(private) is None


def test_a_file_cut_short_is_a_miss(tmp_path):
    ResultCache(tmp_path).put(Request(SETTINGS), large_run())
    (stored,) = tmp_path.rglob("*.val")
    stored.write_bytes(stored.read_bytes()[:-10])
    assert ResultCache(tmp_path).get(Request(SETTINGS)) is None


def test_a_folder_that_cannot_be_made_leaves_the_memory_working(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = ResultCache(tmp_path / "file")
    cache.put(Request(SETTINGS), large_run())
    assert cache.get(Request(SETTINGS))
    assert "not working" in caplog.text


def test_both_stores_keep_to_their_size(tmp_path):
    cache = ResultCache(tmp_path, memory_bytes=250_000, disk_bytes=500_000)
    requests = [Request(SETTINGS.but(seed=seed)) for seed in range(30)]
    for request in requests:
        cache.put(request, large_run(request.settings))
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.val")) <= 500_000
    assert cache.get(requests[-1]) and cache.get(requests[0]) is None
