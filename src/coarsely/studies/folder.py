"""A study's folder, which holds each trial from the moment that it ends."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from coarsely.core.atomic import exclusively, require_free, write_file
from coarsely.core.errors import decoding, require_known_version
from coarsely.core.files import read_text
from coarsely.studies.trial import Finished, Outcome, Trial

FORMAT_VERSION = 1
_MARKER = "study.json"


@dataclass(frozen=True)
class StudyFolder:
    path: Path

    @property
    def scratch(self) -> Path:
        """Features, and the models that other trials continue."""
        return self.path.resolve() / ".unfinished"

    def outcome(self, key: str) -> Outcome | None:
        path = self.path / "trials" / f"{key}.json"
        with decoding(path, "a trial"):
            return Outcome.model_validate_json(read_text(path)) if path.exists() else None

    def model_path(self, key: str) -> Path:
        return self.scratch / f"{key}.model"

    def store(self, trial: Trial, finished: Finished) -> None:
        if finished.model:
            write_file(self.model_path(trial.key), finished.model, durable=True)
        if finished.outcome:
            text = finished.outcome.model_dump_json()
            write_file(self.path / "trials" / f"{trial.key}.json", text.encode(), durable=True)

    def pending(self, trials: list[Trial]) -> list[Trial]:
        """Those without an outcome, and those whose model one of them needs."""
        unfinished = {trial.key for trial in trials if not self.outcome(trial.key)}
        needed = {trial.after for trial in trials if trial.key in unfinished}
        return [t for t in trials if t.key in unfinished or (t.key in needed and not self.model_path(t.key).exists())]


@contextmanager
def open_study(path: Path) -> Iterator[StudyFolder]:
    if (path / _MARKER).exists():
        with decoding(path / _MARKER, "a study"):
            require_known_version(path, json.loads(read_text(path / _MARKER))["format_version"], FORMAT_VERSION)
    else:
        require_free(path)
        write_file(path / _MARKER, json.dumps({"format_version": FORMAT_VERSION}).encode())
    with exclusively(path / ".lock", f"{path}: another study is running here. Wait for it, or name another folder."):
        yield (folder := StudyFolder(path))
        shutil.rmtree(folder.scratch, ignore_errors=True)
