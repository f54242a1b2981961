import json
import subprocess
import sys

import pytest
from support import run


def test_the_main_job(toy, tmp_path):
    for arguments in (
        ("coarsen", toy, "rough", "--delta", 4),
        ("train", "rough", "--out", "model"),
        ("predict", "model", toy / "test", "--out", "out", "--overlays"),
        ("evaluate", "model", "rough", "--json"),
    ):
        done = run(*arguments, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    scores = json.loads(done.stdout)
    assert min(scores["miou"], scores["pixel_accuracy"], scores["iou"]["disc"]) > 80
    assert sorted(path.name for path in (tmp_path / "out/masks").iterdir()) == ["000.png", "001.png", "002.png"]


@pytest.mark.parametrize(
    "arguments",
    [("coarsen", "nowhere", "out"), ("predict", "nowhere", "nowhere.jpg"), ("train", "nowhere", "--out", "m")],
)
def test_bad_input_gets_one_line(tmp_path, arguments):
    done = run(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert "nowhere" in done.stderr


def imports_torch(*arguments):
    line = [sys.executable, "-X", "importtime", "-m", "coarsely", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    return any(row.split("|")[-1].strip() == "torch" for row in done.stderr.splitlines())


def test_light_commands_do_not_import_torch(toy, tmp_path):
    assert not imports_torch("--help")
    assert not imports_torch("coarsen", toy, tmp_path / "rough")
    assert imports_torch("predict", "outdoor", toy / "test/images/000.png", "--out", tmp_path / "out")
