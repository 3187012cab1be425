"""run.sh turns the Python package on for the tests, and never lets it stop the program's build."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# It stands in for the project, and fails as that does when the interpreter cannot be used.
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Mock NONE)
option(FRAMERACE_PYTHON "" OFF)
if(FRAMERACE_PYTHON)
    execute_process(COMMAND ${Python_EXECUTABLE} COMMAND_ERROR_IS_FATAL ANY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${Python_EXECUTABLE})
endif()
add_custom_target(framerace)
enable_testing()
add_test(NAME any COMMAND true)
"""


def write_script(path: Path, status: int = 0) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nexit {status}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path: Path) -> Path:
    for name in "run.sh", "CMakePresets.json":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    write_script(tmp_path / "tools/install-packages.sh")
    write_script(tmp_path / "tools/choose-cuda.sh")
    write_script(tmp_path / ".test-venv/bin/python")
    (tmp_path / ".test-venv/installed.txt").touch()
    return tmp_path


def run(checkout: Path, mode: str, python: str = "") -> tuple[int, bool]:
    """The exit status, and whether the package is on afterwards."""
    done = subprocess.run([checkout / "run.sh", mode], env=os.environ | {"FRAMERACE_PYTHON": python})
    return done.returncode, "FRAMERACE_PYTHON:BOOL=ON" in (checkout / "build/CMakeCache.txt").read_text()


def test_only_the_tests_turn_it_on(checkout: Path) -> None:
    assert run(checkout, "build") == (0, False)
    assert run(checkout, "test") == (0, True)
    assert run(checkout, "build") == (0, True)
    assert run(checkout, "test", python="OFF") == (0, False)


def test_the_program_builds_after_the_venv_is_deleted(checkout: Path) -> None:
    assert run(checkout, "test") == (0, True)
    shutil.rmtree(checkout / ".test-venv")
    assert run(checkout, "build") == (0, False)


def test_the_program_builds_after_cmake_has_refused_the_interpreter(checkout: Path) -> None:
    write_script(checkout / ".test-venv/bin/python", status=1)
    assert run(checkout, "test") == (1, False)
    assert run(checkout, "build") == (0, False)
