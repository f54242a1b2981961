import os
import re
import shlex
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import CLASSES, command, run, save, varied_scenes, write_own

import coarsely
from coarsely.core.fanout import Workers, fan_out
from coarsely.core.files import read_table
from coarsely.labels.cost import CostModel
from coarsely.labels.survey import survey
from coarsely.networks import dino
from coarsely.planning.mix import Mix
from coarsely.studies import execution
from coarsely.studies import trial as trials
from coarsely.studies.config import Config, read_config
from coarsely.studies.findings import judge
from coarsely.studies.grid import chosen, fit_grid
from coarsely.studies.material import divide
from coarsely.studies.tally import Run

TINY = {"network": "scene-cnn", "settings": {"steps": 4, "maps": 4, "batch": 2, "crop": 16}}
GRID = {"seeds": 2, "sizes": [2, 4], "qualities": ["fine", 4], "then_fine": [1]}


def arrays(count, size=(96, 128)):
    return coarsely.Dataset.from_arrays(*zip(*varied_scenes(count, size=size), strict=True), CLASSES)


@pytest.fixture
def here(monkeypatch):
    """Trials run in this process, where they can be watched. Gives the list of those that ran."""
    ran = []

    def in_this_process(work, items, description, workers, pack, crashed):
        for item in items:
            ran.append(item)
            yield item, work(pack(item))

    monkeypatch.setattr(execution, "fan_out", in_this_process)
    return ran


def test_trials_share_features_and_score_as_train_and_evaluate_do(toy, tmp_path, here):
    calls, settings = [], {"steps": 6}
    with dino.shared_encoder().register_forward_hook(lambda *_: calls.append(len(here))):
        done = coarsely.study(toy, tmp_path / "s", config=GRID | {"sizes": [3, 6], "settings": settings, "seeds": 1})
    assert (len(here), sum(map(bool, calls))) == (5, 6 + 3)
    whole = next(trial for trial in here if trial.mix == Mix(6))
    alone = coarsely.train(coarsely.Dataset(coarsely.ClassSet(CLASSES), whole.samples), settings=settings)
    cell = next(cell for cell in done.results.cells if cell.mix == Mix(6))
    assert cell.miou == pytest.approx(coarsely.evaluate(alone, toy).miou, abs=0.2)
    assert sorted(path.name for path in (tmp_path / "s").glob("[!.]*")) == [
        *("costs.csv", "report.html", "results.csv", "study.json", "trials", "trials.csv")
    ]


def test_only_what_changed_runs_again(tmp_path, here):
    data = write_own(tmp_path / "data", varied_scenes(9))
    for config, expected in ((TINY | GRID, 12), (TINY | GRID, 0), (TINY | GRID | {"seeds": 3}, 6)):
        here.clear()
        coarsely.study(data, tmp_path / "s", config=config)
        assert len(here) == expected
    here.clear()
    coarsely.study(data, tmp_path / "s", config=TINY | GRID | {"settings": TINY["settings"] | {"steps": 5}})
    assert len(here) == 12
    changed = next(sample for sample in here[0].samples if sample.split == "train")
    using = {trial.key for trial in here if changed.name in {sample.name for sample in trial.samples}}
    save(data / f"masks/{changed.name}.png", np.where(changed.mask() == 1, 255, changed.mask()).astype(np.uint8))
    here.clear()
    coarsely.study(data, tmp_path / "s", config=TINY | GRID | {"settings": TINY["settings"] | {"steps": 5}})
    assert len(using) <= len(here) > 0


def test_fine_tuning_continues_the_rough_model_and_a_failed_trial_spares_the_rest(tmp_path, here):
    config = TINY | GRID | {"seeds": 1, "fine_tune": True, "qualities": [4, 500]}
    done = coarsely.study(arrays(9), tmp_path / "s", config=config)
    assert len(done.failures) == 4
    assert "no labelled pixel" in done.failures[0]
    assert {cell.mix.text: cell.iterations for cell in done.results.cells} == {
        "4:2": 4,
        "4:4": 4,
        "4:2,fine:1": 8,
        "4:4,fine:1": 8,
    }


def test_fine_tuning_is_gentler_than_a_rate_that_the_study_sets(tmp_path, here, monkeypatch):
    rates, real = [], trials.run

    def watched(*arguments):
        model = real(*arguments)
        rates.append(model.card.recipe.learning_rate)
        return model

    monkeypatch.setattr(trials, "run", watched)
    settings = TINY["settings"] | {"learning_rate": 0.01}
    config = TINY | GRID | {"seeds": 1, "sizes": [4], "qualities": [4], "fine_tune": True, "settings": settings}
    coarsely.study(arrays(9), tmp_path / "s", config=config)
    assert rates == pytest.approx([0.01, 0.003])


def test_strips_grow_from_the_east_in_every_seed_and_fine_labels_come_from_beyond_them(tmp_path, here):
    scenes = varied_scenes(9)
    train = write_own(tmp_path / "city/train", scenes[:7])
    write_own(tmp_path / "city/test", scenes[7:])
    config = TINY | GRID | {"sampling": "strip", "fine_tune": True}
    with pytest.raises(coarsely.CoarselyError, match="has no frames.csv"):
        coarsely.study(tmp_path / "city", tmp_path / "s", config=config)
    (train / "frames.csv").write_text("image,x\n000.png,1\n")
    with pytest.raises(coarsely.CoarselyError, match="001.png: has no position"):
        coarsely.study(tmp_path / "city", tmp_path / "s", config=config)
    images = sorted((train / "images").iterdir())
    east = [images[number] for number in (4, 0, 6, 2, 5, 1, 3)]
    rows = "".join(f"{image.name},{-10.5 * east.index(image)}\n" for image in images)
    (train / "frames.csv").write_text(f"image,x\n{rows}")
    for data, test in ((tmp_path / "city", None), (train, tmp_path / "city/test")):
        here.clear()
        coarsely.study(data, tmp_path / data.name.upper(), test=test, config=config)
        assert len(here) == 12
        for trial in here:
            strip = east[trial.mix.coarse if trial.after else 0 : trial.mix.images]
            assert [Path(s.image.where) for s in trial.samples if s.split == "train"] == strip


def test_a_killed_study_resumes_and_its_report_stands_alone(tmp_path, browser_page):
    data = write_own(tmp_path / "data", varied_scenes(9), ("ground", "<b>$disc$</b>", "=box"))
    (tmp_path / "c.toml").write_text(
        'network = "scene-cnn"\nseeds = 2\nsizes = [2, 4]\nqualities = ["fine", 4]\n'
        "[settings]\nsteps = 30\nmaps = 4\nbatch = 2\ncrop = 16\n[seconds]\nfine = 36\n"
    )
    line = "study", data, "--out", tmp_path / "s", "--config", tmp_path / "c.toml", "--workers", 1
    with subprocess.Popen(command(*line), start_new_session=True) as first:
        while len(list((tmp_path / "s").glob("trials/*.json"))) < 2 and first.poll() is None:
            time.sleep(0.01)
        os.killpg(first.pid, signal.SIGKILL)
    stored = {path: path.stat().st_mtime_ns for path in (tmp_path / "s").glob("trials/*.json")}
    second = run(*line)
    assert f"Running {10 - len(stored)} of 10 trials" in second.stderr
    assert 2 <= len(stored) < 10
    assert all(path.stat().st_mtime_ns == when for path, when in stored.items())
    rows = [row for _, row in read_table(tmp_path / "s/results.csv", "miou")]
    assert (list(rows[0])[:4], len(rows)) == (["delta", "coarse_images", "fine_images", "miou"], 5)
    plan = coarsely.plan(tmp_path / "s/results.csv", mix="fine:5")
    assert plan.hours == 0.05
    assert run(*shlex.split(plan.commands[0])[1:], cwd=tmp_path).returncode == 0
    recipe = coarsely.load(tmp_path / "model").card.recipe
    assert (recipe.network, recipe.steps, recipe.settings["maps"]) == ("scene-cnn", 30, 4)
    fetched = []
    browser_page.on("request", lambda request: fetched.append(request.url.partition(":")[0]))
    browser_page.goto((tmp_path / "s/report.html").as_uri())
    assert browser_page.locator(".verdict").count() == 5
    assert browser_page.get_by_text("IoU of <b>$disc$</b>").count() == 1
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 7
    assert set(fetched) <= {"file", "data"}


def test_the_grid_follows_the_labels_and_the_size_of_the_objects():
    small, large = (fit_grid(Config(), divide(survey(arrays(12, size)), 3)) for size in ((96, 128), (384, 512)))
    assert {mix.images for mix in small.mixes if len(mix.groups) == 1} == {2, 3, 8}
    assert max(mix.delta or 0 for mix in large.mixes) == 4 * max(mix.delta or 0 for mix in small.mixes)


def test_one_rough_label_among_fine_ones_does_not_bend_the_grid():
    data = arrays(13)
    odd = replace(data, samples=(replace(data.samples[0], quality=1.0), *data.samples[1:]))
    grids = (fit_grid(Config(), divide(survey(one), 3)).mixes for one in (data, odd))
    assert len({(frozenset(mix.delta for mix in mixes), len(mixes)) for mixes in grids}) == 1


def test_held_out_images_rotate_and_keep_their_copies_with_them():
    data = arrays(9)
    material = divide(survey(replace(data, samples=(*data, *(replace(s, name=f"{s.name}b") for s in data)))), 3)
    tested = [{facts.sample.name[:5] for facts in fold.test} for fold in material.folds]
    assert sorted(name for names in tested for name in names) == [sample.name for sample in data]
    for fold, names in zip(material.folds, tested, strict=True):
        rough, fine = chosen(Mix(2, ((4.0, 8),)), fold, None)
        assert len({facts.sample.name for facts in rough + fine}) == 10
        assert not names & {facts.sample.name[:5] for facts in fold.pool}


def test_a_rough_labellers_pilot_scores_on_the_few_fine_labels_and_says_what_it_cannot_tell(tmp_path, here):
    data = arrays(16)
    data = replace(data, samples=(*data.samples[:4], *coarsely.coarsen(replace(data, samples=data.samples[4:]), 6)))
    done = coarsely.study(data, tmp_path / "s", config=TINY | {"seeds": 1, "sizes": [6, 12]})
    assert {(cell.mix.delta, cell.mix.fine) for cell in done.results.cells} == {(6, 0), (16, 0)}
    assert {s.name for trial in here for s in trial.samples if s.split == "test"} == {s.name for s in data.samples[:4]}
    assert any("cannot tell what fine labels would give" in note for note in done.notes)


@pytest.mark.parametrize(("penalty", "verdicts"), [(0, "holds holds"), (4, "does not hold does not hold")])
def test_findings_follow_the_data(penalty, verdicts):
    def one(mix, seed):
        score = 70 + np.log2(mix.hours(CostModel())) + (3 - penalty * np.log2(mix.delta) if mix.delta else 0)
        right = round(1000 * (score + 0.1 * np.sin(seed + mix.images)))
        return Run(mix, seed, np.array([[[right], [100_000], [right]]]), 10, mix.images**0.5 + seed)

    mixes = [Mix.of([(quality, 2**power)]) for quality in ("fine", 4.0, 16.0) for power in range(2, 8)]
    findings = judge([one(mix, seed) for mix in mixes for seed in range(3)], CostModel())
    leads = dict(re.findall(r"Δ=(\d+) ([+-][\d.]+)", findings[1].evidence))
    assert [float(leads[delta]) for delta in ("4", "16")] == pytest.approx([3 - 2 * penalty, 3 - 4 * penalty], abs=0.2)
    found = [finding.verdict for finding in findings]
    assert (" ".join(found[:2]), found[2], found[3]) == (verdicts, "inconclusive", "holds")
    assert {finding.verdict for finding in judge([one(mix, 0) for mix in mixes], CostModel())} == {"inconclusive"}


def test_the_papers_protocols_load_and_shrink_to_the_data():
    assert [read_config(name).network for name in ("fusionnet", "fcn16", "deeplab", "synthia")] == [
        *("fusionnet", "fcn16", "deeplab", "fcn16")
    ]
    data = arrays(49)
    data = replace(data, samples=(*data.samples[:48], replace(data.samples[48], split="test")))
    grid = fit_grid(read_config("fusionnet"), divide(survey(data), 1))
    assert len(grid.mixes) == 49
    assert Mix(3, ((32.0, 48),)) in grid.mixes
    named = data.with_classes(coarsely.ClassSet(("Sky", "Vehicle", "road")), ("Sky", "Vehicle", "road"))
    assert read_config("fusionnet").regrouped(named).classes.names == ("vehicle", "other")


@pytest.mark.parametrize("text", ["size = [3]", "sizes = [0]", "qualities = ['rough']", "seeds = ", "network = 'x'"])
def test_a_bad_config_is_refused_before_anything_is_written(toy, tmp_path, text):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(coarsely.CoarselyError):
        coarsely.study(toy, tmp_path / "s", config=tmp_path / "c.toml")
    assert not (tmp_path / "s").exists()


def test_an_item_that_kills_its_worker_fails_alone():
    results = fan_out(lambda n: os._exit(1) if n == 2 else n, range(6), "", Workers(2), crashed=lambda n: "died")
    assert dict(results) == {0: 0, 1: 1, 2: "died", 3: 3, 4: 4, 5: 5}
