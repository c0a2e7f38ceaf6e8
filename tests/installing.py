"""A fixture that installs the project as a user would."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import ROOT

_SHIPPED = ("cpa", "pages", ".streamlit", "app.py", "pyproject.toml", "README.md", "LICENSE")


def run(*line, **options):
    done = subprocess.run(list(map(str, line)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.fixture
def installed(tmp_path):
    """Installs the project, from a wheel or a git URL, into a new environment that borrows our dependencies."""

    def install(source):
        copy, target = tmp_path / "source", tmp_path / "environment"
        copy.mkdir()
        for name in _SHIPPED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, copy / name)
        if source == "wheel":
            run(sys.executable, "-m", "build", "--wheel", "--no-isolation", copy)
            package = next((copy / "dist").glob("*.whl"))
        else:
            for step in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"):
                run("git", *step.split(), cwd=copy)
            package = f"git+{copy.as_uri()}"
        venv.create(target)
        python = target / ("Scripts" if os.name == "nt" else "bin") / "python"
        # A plain path in a .pth file does not follow the .pth files there, so our checkout stays out of sight.
        packages = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"))
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        run(
            python,
            "-m",
            "pip",
            "install",
            "--no-deps",
            "--no-index",
            "--no-build-isolation",
            "--ignore-installed",
            package,
        )
        shutil.rmtree(copy, ignore_errors=True)
        assert run(python, "-c", "import cpa; print(cpa.__file__)", cwd=tmp_path).startswith(str(target))
        return str(python)

    return install
