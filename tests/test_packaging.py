"""An install far from the checkout. It borrows this environment's dependencies, for speed."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv

import pytest

from tests.helpers import ROOT, TINY_FLAGS, output_of, python

pytestmark = pytest.mark.skipif(
    os.name != "posix", reason="it assumes a POSIX environment's layout"
)
CLEAN = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
CLEAN |= {
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def start(*command, **options):
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "stdin": subprocess.DEVNULL,
        **options,
    }
    return subprocess.Popen(list(map(str, command)), env=CLEAN, text=True, **options)


def install(source, folder):
    venv.create(folder)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    flags = (
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-compile",
    )
    output_of(start(folder / "bin" / "python", "-m", "pip", "install", *flags, source, cwd=folder))
    return packages


def files_in(packages):
    found = (path for name in ("envs", "agents", "kkota") for path in (packages / name).rglob("*"))
    return {path.relative_to(packages): path.read_bytes() for path in found if path.is_file()}


@pytest.mark.slow
def test_a_wheel_runs_read_only_and_a_git_url_installs_the_same(tmp_path):
    source = tmp_path / "source"
    for name in ("envs", "agents", "kkota", "configs"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for command in (
        "init",
        "-c core.compression=0 add .",
        "-c user.name=test -c user.email=test@localhost commit -m all",
    ):
        output_of(start("git", *command.split(), cwd=source))
    output_of(
        start(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source)
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 80e6
    packages = install(wheel, tmp_path / "wheel")
    installed = files_in(packages)
    assert files_in(install(f"git+{source.as_uri()}", tmp_path / "git")) == installed

    work, kkota = tmp_path / "work", tmp_path / "wheel" / "bin" / "kkota"
    work.mkdir()
    output_of(start("chmod", "-R", "a-w", packages))
    try:
        output_of(
            start(
                kkota,
                "train",
                "--config",
                "configs/sasaki.toml",
                "--steps",
                1,
                *TINY_FLAGS,
                "--out",
                "run",
                cwd=work,
            )
        )
        table = output_of(
            start(
                kkota,
                "evaluate",
                "--game",
                "sasaki",
                "--agents",
                "run",
                "pretrained",
                "--deals",
                10,
                cwd=work,
            )
        )
        assert "pretrained" in table and list(work.glob("results/*/report.html"))
        with start(kkota, "play", "--no-browser", cwd=work) as server:
            try:
                address = next(
                    found[0] for line in server.stdout if (found := re.search(r"http://\S+", line))
                )
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                assert b"drawCard" in opener.open(address + "cards.js", timeout=60).read()
            finally:
                server.kill()
        assert files_in(packages) == installed  # root ignores the permissions
    finally:
        output_of(start("chmod", "-R", "u+w", packages))


def test_help_imports_neither_torch_nor_numba():
    output = output_of(python("-X", "importtime", "-m", "kkota", "--help"))
    assert "evaluate" in output
    assert not re.search(r"\| +(torch|numba|numpy)$", output, re.MULTILINE)
