"""Errors that a user can act on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_SHOWN = 50


class CoarselyError(Exception):
    """Bad input. The message names the file, the cause and what to do."""


class DatasetError(CoarselyError):
    """Every problem of a dataset, at once."""

    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        lines = [f"{len(self.problems)} problems:", *(f"- {problem}" for problem in self.problems[:_SHOWN])]
        if len(self.problems) > _SHOWN:
            lines.append(f"- and {len(self.problems) - _SHOWN} more, which `coarsely inspect` lists.")
        return "\n".join(lines)


def require_known_version(source: object, version: float, newest: int) -> None:
    if version > newest:
        raise CoarselyError(f"{source}: was saved by a newer coarsely. Upgrade coarsely to open it.")


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Note a block's error in `problems` and carry on, so that all of them are reported together."""
    try:
        yield
    except DatasetError as error:
        problems.extend(error.problems)
    except CoarselyError as error:
        problems.append(str(error))


@contextmanager
def located(source: object) -> Iterator[None]:
    """Put a file's name before the message of an error that knows of no file."""
    try:
        yield
    except CoarselyError as error:
        raise CoarselyError(f"{source}: {error}") from None


@contextmanager
def validating(subject: str) -> Iterator[None]:
    """Turn pydantic's report on bad settings into one message."""
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        faults = (
            f"has no setting {fault['loc'][0]!r}"
            if fault["type"] == "extra_forbidden"
            else f"cannot take {fault['loc'][0] if fault['loc'] else 'these settings'} ({fault['msg']})"
            for fault in error.errors()
        )
        raise CoarselyError(f"{subject} {', and '.join(faults)}.") from None


@contextmanager
def decoding(source: object, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into a message that names the file."""
    try:
        yield
    except CoarselyError:
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise CoarselyError(
            f"{source}: cannot be read as {kind} ({cause[:300]}). Save or export it again, or remove it."
        ) from error
