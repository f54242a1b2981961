"""A real Ray cluster of two nodes, on loopback."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import tifffile
from huggingface_hub.constants import HF_HOME
from support import command, pixels_of, run, snapshot, varied_scenes, write_own


@pytest.fixture(scope="module")
def cluster():
    home = Path(tempfile.mkdtemp(prefix="ray"))
    # Without this file, Ray's head asks the cloud providers' metadata addresses where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            **{"HOME": str(home), "HF_HOME": HF_HOME, "RAY_TMPDIR": str(home), "RAY_USAGE_STATS_ENABLED": "0"},
            **{"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_health_check_period_ms": "500"},
        }.items():
            patch.setenv(name, value)
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": 200_000_000, "node_ip_address": "127.0.0.1"}
        started = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            yield started, started.add_node(**node)
        finally:
            started.shutdown()
            shutil.rmtree(home, ignore_errors=True)


def test_a_study_survives_a_killed_node_with_the_results_of_a_local_run(cluster, tmp_path):
    ray, second = cluster
    data = write_own(tmp_path / "data", varied_scenes(9))
    (tmp_path / "c.toml").write_text(
        'network = "scene-cnn"\nseeds = 2\nsizes = [2, 4]\nqualities = ["fine", 4]\nfine_tune = true\n'
        "[settings]\nsteps = 60\nmaps = 4\nbatch = 2\ncrop = 16\n"
    )
    line = "study", data, "--config", tmp_path / "c.toml", "--out"
    assert run(*line, tmp_path / "local").returncode == 0
    with subprocess.Popen(command(*line, tmp_path / "far", "--ray", ray.address), stderr=subprocess.PIPE) as study:
        while len(list((tmp_path / "far").glob("trials/*.json"))) < 3 and study.poll() is None:
            time.sleep(0.02)
        assert study.poll() is None
        ray.remove_node(second, allow_graceful=False)
        assert b"on 2 workers" in study.communicate(timeout=300)[1]
    assert study.returncode == 0
    local, far = ((tmp_path / name / "trials.csv").read_text().splitlines() for name in ("local", "far"))
    assert [row.split(",")[:6] for row in far] == [row.split(",")[:6] for row in local]


def test_predictions_match_a_local_run(cluster, toy, toy_model, tmp_path):
    for name, options in (("local", ()), ("far", ("--ray", cluster[0].address))):
        assert run("predict", toy_model, toy / "test", "--out", tmp_path / name, *options).returncode == 0
    local = sorted((tmp_path / "local/masks").iterdir())
    assert len(local) == 3
    assert all((pixels_of(path) == pixels_of(tmp_path / "far/masks" / path.name)).all() for path in local)


def test_a_damaged_page_spares_the_others_and_those_are_not_done_twice(cluster, toy_model, tmp_path):
    stack = tmp_path / "stack.tif"
    with tifffile.TiffWriter(stack) as writer:
        for image, _ in varied_scenes(3):
            writer.write(image, compression="zlib", metadata=None)
    with tifffile.TiffFile(stack) as file:
        start = file.pages[1].dataoffsets[0]
    with stack.open("r+b") as file:
        file.seek(start)
        file.write(bytes(64))
    line = "predict", toy_model, stack, "--out", tmp_path / "out", "--ray", cluster[0].address
    first, second = run(*line), run(*line)
    assert (first.returncode, "stack.tif, page 2" in first.stderr) == (1, True)
    assert sorted(path.name for path in (tmp_path / "out/masks").iterdir()) == ["stack_0000.png", "stack_0002.png"]
    assert "kept 2" in second.stderr


def test_a_city_matches_a_local_run(cluster, tmp_path):
    for name, options in (("local", ()), ("far", ("--ray", cluster[0].address))):
        done = run("city", tmp_path / name, "--frames", 2, "--width", 64, "--area", 1, *options)
        assert done.returncode == 0, done.stderr
    assert snapshot(tmp_path / "far") == snapshot(tmp_path / "local")


def test_it_never_starts_a_cluster_of_its_own(toy, toy_model, tmp_path):
    done = run("predict", toy_model, toy / "test", "--out", tmp_path / "out", "--ray", "local")
    assert (done.returncode, "HOST:PORT" in done.stderr) == (1, True)
