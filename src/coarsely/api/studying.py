"""`study`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from coarsely.api.data import Data, opened
from coarsely.city.pools import from_the_east
from coarsely.core.atomic import require_outside, write_file
from coarsely.core.dataset import Dataset
from coarsely.core.errors import CoarselyError
from coarsely.core.fanout import Workers
from coarsely.core.files import PathLike
from coarsely.core.progress import cores, log
from coarsely.formats.options import Reading
from coarsely.labels.cost import CostModel
from coarsely.labels.survey import survey
from coarsely.networks.hardware import device
from coarsely.planning import results as result_tables
from coarsely.planning import timings
from coarsely.planning.results import Results
from coarsely.studies.config import read_config
from coarsely.studies.execution import run_trials
from coarsely.studies.findings import Finding, judge
from coarsely.studies.folder import open_study
from coarsely.studies.grid import fit_grid
from coarsely.studies.limits import cannot_tell
from coarsely.studies.material import divide
from coarsely.studies.page import study_page
from coarsely.studies.schedule import list_trials
from coarsely.studies.tally import Run, runs_text, tally
from coarsely.studies.trial import Runner
from coarsely.training.request import Request
from coarsely.training.tuning import PROFILES

_MOST_WORKERS = 8
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


@dataclass(frozen=True)
class Study:
    results: Results
    findings: list[Finding]
    notes: list[str]
    failures: list[str]
    report: Path


def study(
    data: Data,
    out: PathLike,
    *,
    test: Data | None = None,
    config: Mapping[str, object] | PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    **reading: Unpack[Reading],
) -> Study:
    """Train on a grid of set sizes and label qualities, and write OUT/results.csv and OUT/report.html.

    Trials that OUT already holds for the same images and recipe are not run again.
    """
    chosen = read_config(config)
    request = Request.of(chosen.network, chosen.settings, None, chosen.minutes, 0)
    asked = timings.given_timings(chosen.seconds, "[seconds]")
    if workers is not None and workers < 1:
        raise CoarselyError("--workers must be at least 1.")
    dataset = opened(data, ("test",) if test is not None else (), **reading)
    source = dataset.roots[0] if dataset.roots else None
    if test is not None:
        exact = opened(test, **reading)
        exact = exact.split("test") or exact
        dataset = Dataset.merge([dataset, replace(exact, samples=tuple(replace(s, split="test") for s in exact))])
    require_outside(Path(out), dataset.roots)
    found = survey(chosen.regrouped(dataset)).checked()
    if test is not None and not any(f.quality == "fine" and f.sample.split == "test" for f in found.labelled):
        raise CoarselyError(
            f"{exact.where}: has no fine label to score on. If its labels are fine, say so in labels.csv."
        )
    order = from_the_east(source or Path()) if chosen.sampling == "strip" else None
    material, classes = divide(found, chosen.seeds, order), found.dataset.classes
    grid = fit_grid(chosen, material)
    timed = CostModel.from_timings((facts.quality, facts.sample.seconds) for facts in found.labelled if facts.quality)
    costs = CostModel({**timed.timings, **asked.timings})
    notes = [*material.notes, *grid.notes, *cannot_tell(material, grid, classes), costs.source]
    log.info("%s", "\n".join(notes))
    pool = tuple(facts for facts in found.facts if facts.sample.split != "test")
    runner = Runner(chosen, classes, request.preprocessing_for(replace(found, facts=pool)))
    trials = list_trials(found, material, grid.mixes, runner)
    count = workers or (min(cores(), _MOST_WORKERS) if device().type == "cpu" else 2)
    with open_study(Path(out)) as folder:
        failures = run_trials(trials, runner, folder, Workers(count, _ONE_THREAD, ray))
        runs = [
            Run.of(trial.mix, trial.seed, outcome, folder.outcome(trial.after) if trial.after else None)
            for trial in trials
            if (outcome := folder.outcome(trial.key))
        ]
        if not runs:
            raise CoarselyError(f"Every trial failed. The first: {failures[0]}")
        cells = tally(runs, classes, rotating=material.rotating)
        named = str(source) if source else None
        scale = runner.preprocessing.scale
        enlarged = scale.usual_factor if scale.least_side > PROFILES[chosen.network].least_side else None
        settings = tuple(f"{name}={value}" for name, value in chosen.settings.items() if name != "scale")
        recipe = request.overrides.scale or enlarged, settings, chosen.minutes
        results = Results(cells, material.had, material.available, chosen.network, named, *recipe)
        findings = judge(runs, costs)
        for name, text in {
            result_tables.NAME: results.to_text(),
            timings.NAME: timings.to_text(costs),
            "trials.csv": runs_text(runs, classes),
            "report.html": study_page(results, runs, classes, costs, findings, notes + failures),
        }.items():
            write_file(folder.path / name, text.encode())
    return Study(results, findings, notes, failures, folder.path / "report.html")
