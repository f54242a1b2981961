"""The workbench as a whole: its classes, its learner, its versions and its exports."""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from coarsely.api.conversion import convert
from coarsely.api.data import opened
from coarsely.core.classes import IGNORE, ClassSet
from coarsely.core.errors import CoarselyError
from coarsely.formats.table import FORMATS, OWN
from coarsely.server.service import Served, Service
from coarsely.server.trying import legend

router = APIRouter(prefix="/api", tags=["Learning"])

_LONGEST_WAIT, _GLANCE = 20.0, 0.01

Name = Annotated[str, Body(embed=True, max_length=100)]


def _stamp(service: Service) -> str:
    bench = service.bench
    progress = bench.online and bench.online.progress
    learner = progress and (progress.corrections, progress.turned_down, progress.problem)
    counts = bench.update, bench.is_busy, len(bench.versions.all), len(bench.folder.samples)
    return f"{hash((learner, counts, bench.folder.classes, bench.problem)):x}"


@router.get("/state")
async def state(service: Served, after: str = "") -> dict[str, Any]:
    """What the learner is doing. Given an earlier `stamp` as `after`, it waits up to 20 s for a change."""
    end = time.monotonic() + _LONGEST_WAIT
    while (stamp := _stamp(service)) == after and time.monotonic() < end and not service.stopping:
        await asyncio.sleep(_GLANCE)
    bench, busy = service.bench, service.bench.is_busy
    progress, samples = bench.online and bench.online.progress, bench.folder.samples
    return {
        **{"stamp": stamp, "busy": busy, "update": bench.update, "has_model": bool(bench.model)},
        **{"learns": bool(progress), "has_folder": service.has_folder, "folder": bench.folder.root.resolve().name},
        "corrections": progress.corrections if progress else 0,
        "held_out": sorted(progress.held_out) if progress else [],
        "turned_down": bool(progress and progress.turned_down),
        "problem": progress.problem if progress else bench.problem,
        "classes": legend(bench.folder.classes),
        **{"images": len(samples), "labelled": sum(bool(sample.labels) for sample in samples)},
        "minutes": sum(sample.seconds or 0 for sample in samples) / 60,
        "versions": len(bench.versions.all),
        "formats": [name for name, kind in FORMATS.items() if kind.write],
    }


def _checked(name: str) -> str:
    if ClassSet((name,)).index(IGNORE) == 0:
        raise CoarselyError(f"{IGNORE} stands for unlabelled pixels. Choose another name.")
    return " ".join(name.split())


@router.post("/classes")
def add_class(service: Served, name: Name) -> list[dict[str, str]]:
    """Add a class."""
    service.bench.folder.add_classes([_checked(name)])
    return legend(service.bench.folder.classes)


@router.post("/classes/rename")
def rename_class(service: Served, name: Name, to: Name) -> list[dict[str, str]]:
    """Rename a class that was added here. The model learns afresh."""
    service.bench.folder.rename_class(name, _checked(to))
    if service.bench.online:
        service.bench.restart()
    return legend(service.bench.folder.classes)


@router.get("/versions")
def versions(service: Served) -> dict[str, Any]:
    """Each stored model's score and minutes of drawing, and the planner's advice for the next hour."""
    from coarsely.workbench.advice import next_hour

    bench = service.bench
    network = bench.model.card.recipe.network if bench.model else "default"
    plan = next_hour(bench.folder.dataset, bench.versions.all, service.study, network)
    return {"versions": bench.versions.all, "advice": plan and plan.to_json()}


@router.post("/versions/{number}/restore", status_code=202)
def restore(service: Served, number: int) -> None:
    """Serve an earlier model again, and learn on from it. Labels stay as they are."""
    service.bench.restart(number)


@router.post("/retrain", status_code=202)
def retrain(service: Served) -> None:
    """Learn all the labels afresh, at a working scale that is chosen anew."""
    service.bench.restart()


def _zipped(name: str, fill: Callable[[Path], object]) -> FileResponse:
    home = Path(tempfile.mkdtemp(prefix="coarsely-"))
    try:
        fill(home / name)
        archive = shutil.make_archive(str(home / "export"), "zip", home, name)
    except BaseException:
        shutil.rmtree(home)
        raise
    return FileResponse(archive, filename=f"{name}.zip", background=BackgroundTask(shutil.rmtree, home))


@router.get("/export/labels", response_class=FileResponse)
def export_labels(service: Served, to: str = OWN) -> FileResponse:
    """The whole dataset as a zip, in any format that `convert` writes."""
    return _zipped("labels", lambda out: convert(opened(service.bench.folder.root, **service.options.told), out, to))


@router.get("/export/model", response_class=FileResponse)
def export_model(service: Served) -> FileResponse:
    """The served model's folder as a zip."""
    if not ((model := service.bench.model) and model.can_learn):
        raise CoarselyError("No model has been learned here yet. Draw two classes first.")
    return _zipped("model", model.save)
