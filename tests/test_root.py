import pickle
import subprocess
import sys

import pytest
from made_logs import events

import playprint


def run(code, input=None):
    done = subprocess.run([sys.executable, "-c", code], input=input, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().split()


def test_a_result_that_a_fresh_process_unpickles_draws_itself():
    result = playprint.similar(playprint.read_log(events(6)), method="frequency")
    code = """
import pickle, sys
result = pickle.load(sys.stdin.buffer)
print("playprint.views" in sys.modules)
print(result.finding in result.to_html().replace("&#39;", "'"), "<table" in result._repr_html_())
"""
    assert run(code, pickle.dumps(result)) == ["False", "True", "True"]


def test_a_name_that_needs_an_extra_says_which():
    code = """
import sys
sys.modules["av"] = None
import playprint
try:
    playprint.read_frames
except playprint.InputError as error:
    print(error)
"""
    assert run(code)[-1] == '"playprint[video]"'


def test_each_public_name_is_what_it_says():
    assert dir(playprint) == playprint.__all__
    assert [getattr(playprint, name).__name__ for name in playprint.__all__] == playprint.__all__
    with pytest.raises(AttributeError, match="nothing"):
        _ = playprint.nothing
