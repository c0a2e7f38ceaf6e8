"""CI's rotating share of the slow tests."""

import re
import subprocess
import sys

from tests.slow_share import MEASURED_SECONDS, SHARE_SECONDS, outside_the_share, pack_into_shares
from tests.support import ROOT

SECONDS = {f"test_{number}": number * 7 % SHARE_SECONDS for number in range(30)}
ONE_ORDINARY_AND_TWO_SLOW = """
import pytest

def test_ordinary(): ...

@pytest.mark.slow
def test_slow_a(): ...

@pytest.mark.slow
def test_slow_b(): ...
"""


def test_the_shares_hold_each_test_once_and_keep_to_their_time():
    count = len(pack_into_shares(SECONDS))
    shares = [set(SECONDS) - outside_the_share(SECONDS, 1000 + number) for number in range(count)]
    assert sorted(test for share in shares for test in share) == sorted(SECONDS)
    assert all(sum(SECONDS[test] for test in share) <= SHARE_SECONDS for share in shares)


def test_the_shares_do_not_depend_on_the_order_of_collection():
    tied = dict.fromkeys("abcde", 30)
    assert pack_into_shares(tied) == pack_into_shares(dict(reversed(tied.items())))


def test_a_test_that_is_too_long_for_any_share_still_gets_one():
    assert pack_into_shares({"short": 1, "long": SHARE_SECONDS + 1}) == [["long"], ["short"]]


def test_every_measured_test_exists():
    sources = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "tests").rglob("test_*.py"))
    assert set(MEASURED_SECONDS) - set(re.findall(r"def (test_\w+)", sources)) == set()


def test_xdist_runs_the_ordinary_tests_and_the_share_and_says_how_to_repeat_it(tmp_path):
    (tmp_path / "test_example.py").write_text(ONE_ORDINARY_AND_TWO_SLOW)
    (tmp_path / "pytest.ini").write_text(f"[pytest]\nmarkers = slow\npythonpath = '{ROOT.as_posix()}'")
    plugins = ["--disable-plugin-autoload", "-p", "xdist", "-p", "tests.slow_share"]
    line = [sys.executable, "-m", "pytest", *plugins, "-n", "2", "-rp", "--slow-share=7"]
    printed = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert sorted(re.findall(r"PASSED \S+::(\w+)", printed)) == ["test_ordinary", "test_slow_b"]
    assert "make test SLOW_SHARE=7" in printed
