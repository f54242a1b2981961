from itertools import islice

import pytest
from fuzzing import PARSERS, rounds
from hostile import CASES

import coarsely


@pytest.mark.parametrize("case", CASES)
def test_hostile_input_is_refused_with_its_cause(tmp_path, case):
    data, cause = case(tmp_path)
    summary = coarsely.inspect(data)
    assert not summary.usable
    assert cause in " ".join(summary.problems).replace(str(tmp_path), "")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_files_give_messages_and_never_tracebacks(tmp_path, parser):
    assert not all(list(islice(rounds(tmp_path, parser), 150)))
