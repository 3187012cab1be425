"""run.sh and CMake choose, offer and fetch nvcc. The driver, the compilers and conda are stand-ins."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Mock NONE)
option(FRAMERACE_CUDA "" ON)
set(FRAMERACE_CUDA_HOME ${PROJECT_SOURCE_DIR}/toolkit CACHE PATH "")
set(driver_version_file ${PROJECT_SOURCE_DIR}/driver-version)
include(cmake/CudaCompiler.cmake)
set(built "cpu")
if(FRAMERACE_WITH_CUDA)
    include(cmake/GpuArchitectures.cmake)
    string(REGEX MATCH "[0-9.]+$" version "${FRAMERACE_TOOLKIT}")
    set(built "${version} for ${CMAKE_CUDA_ARCHITECTURES}")
endif()
file(WRITE ${PROJECT_BINARY_DIR}/built.txt "${built}")
add_custom_target(framerace)
"""

NVCC = """
case $1 in
--version) echo "Cuda compilation tools, release VERSION, VVERSION.1" ;;
--list-gpu-code) echo sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 ;;
*) COMPILE ;;
esac
"""
REJECTION = (
    "echo 'host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 13 are not "
    "supported! The nvcc flag -allow-unsupported-compiler can be used' >&2; exit 1"
)

# Called as: create --yes --quiet --prefix FOLDER ... "cuda-version>=12,<=VERSION" ...
CONDA = """
mkdir -p "$5/bin"
sed "s/VERSION/$(echo "$*" | sed 's/.*<=//; s/ .*//')/g" "$0.nvcc" >"$5/bin/nvcc"
chmod +x "$5/bin/nvcc"
"""


class Machine:
    """A checkout on a machine that at first has no driver and no nvcc."""

    def __init__(self, root: Path, programs: Path) -> None:
        self.root = root
        self.environment = {"PATH": f"{root / 'bin'}:{programs}", "HOME": str(root)}
        self.output = ""
        for name in "cmake", "tools":
            shutil.copytree(ROOT / name, root / name)
        for name in "run.sh", "CMakePresets.json":
            shutil.copy(ROOT / name, root)
        (root / "CMakeLists.txt").write_text(PROJECT)
        self.script("tools/install-packages.sh", "")
        self.script("bin/g++", "echo 12")
        self.script("bin/micromamba", CONDA)
        self.nvcc("VERSION", "bin/micromamba.nvcc")

    def script(self, name: str, body: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def nvcc(self, version: str, name: str = "bin/nvcc", compiles: str = "true") -> None:
        self.script(name, NVCC.replace("VERSION", version).replace("COMPILE", compiles))

    def driver(self, cuda: str, capability: str = "8.6") -> None:
        banner = f"| NVIDIA-SMI 1.2  Driver Version: 1.2  CUDA Version: {cuda} |"
        self.script("bin/nvidia-smi", f'if [ "$1" ]; then echo {capability}; else echo "{banner}"; fi')

    def run(self, *arguments: str, typed: str | None = None, status: int = 0) -> str:
        """Returns what was built. With `typed`, run.sh has a terminal on which that was typed."""
        keyboard, terminal = pty.openpty()
        os.write(keyboard, f"{typed}\n".encode())
        done = subprocess.run(
            [self.root / "run.sh", *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL if typed is None else terminal,
            capture_output=True,
            text=True,
            timeout=60,
        )
        os.close(keyboard)
        os.close(terminal)
        self.output = done.stderr
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        return (self.root / "build/built.txt").read_text()

    def configure(self, *options: str) -> None:
        command = ["cmake", "--preset", "default", *options]
        subprocess.run(command, cwd=self.root, env=self.environment, check=True)


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with all that is on the PATH but NVIDIA's programs."""
    folder = tmp_path_factory.mktemp("programs")
    found = {path.name: path for entry in reversed(os.get_exec_path()) for path in Path(entry).glob("*")}
    for name in found.keys() - {"nvcc", "nvidia-smi"}:
        (folder / name).symlink_to(found[name].absolute())
    return folder


@pytest.fixture
def machine(tmp_path: Path, programs: Path) -> Machine:
    return Machine(tmp_path, programs)


def test_a_laptop_is_offered_nothing_until_it_asks(machine: Machine) -> None:
    assert machine.run("build", typed="y") == "cpu"
    assert "licence" not in machine.output
    assert machine.run("cuda") == "12.4 for 75"
    assert "https://docs.nvidia.com/cuda/eula/" in machine.output


def test_a_driver_is_offered_its_own_version(machine: Machine) -> None:
    machine.driver("12.2")
    machine.nvcc("11.8")
    assert machine.run("build", typed="y") == "12.2 for 86"
    assert re.search(r"is CUDA 11\.8, and 12 or later.*/eula/.*Fetch it\?", machine.output, re.DOTALL)
    assert machine.run("build", typed="y") == "12.2 for 86"
    assert "CUDA" not in machine.output


def test_nothing_is_fetched_without_a_yes(machine: Machine) -> None:
    machine.driver("13.0")
    assert machine.run("build") == "cpu"
    assert "run: ./run.sh cuda" in machine.output
    assert machine.run("build", typed="") == "cpu"
    assert machine.run("build", typed="y") == "cpu"  # It does not ask twice.
    assert machine.run("cuda", typed="n", status=1) == "cpu"
    assert not (machine.root / ".cuda").exists()
    assert machine.run("cuda", typed="Yes") == "13.0 for 86"


def test_a_driver_without_nvidia_smi(machine: Machine) -> None:
    (machine.root / "driver-version").write_text("535.261.03\n")
    assert machine.run("build", typed="y") == "12.2 for 75"


@pytest.mark.parametrize(("driver", "capability"), [("11.4", "8.6"), ("12.4", "6.1")])
def test_no_offer_that_would_not_help(machine: Machine, driver: str, capability: str) -> None:
    machine.driver(driver, capability)
    assert machine.run("build", typed="y") == "cpu"
    assert ("update it to release 525" in machine.output) == (driver == "11.4")


@pytest.mark.parametrize(("gcc", "fetched"), [(13, "12.4"), (14, "12.8"), (15, "12.2")])
def test_a_new_gcc_gets_a_later_minor_version(machine: Machine, gcc: int, fetched: str) -> None:
    machine.driver("12.2")
    machine.script("bin/g++", f"echo {gcc}.1.0")
    assert machine.run("cuda") == f"{fetched} for 86"


def test_a_toolkit_that_the_driver_cannot_run_is_passed_over(machine: Machine) -> None:
    machine.driver("12.4")
    machine.nvcc("13.0", "toolkit/bin/nvcc")
    assert machine.run("build") == "cpu"
    assert "is CUDA 13.0, and the driver knows only 12.4" in machine.output
    machine.nvcc("12.8")
    assert machine.run("build") == "12.8 for 86"


def test_a_rejected_host_compiler_gives_a_cpu_build_and_the_reason(machine: Machine) -> None:
    machine.nvcc("12.4", compiles=REJECTION)
    assert machine.run("build") == "cpu"
    reason = "host compiler (unsupported GNU version! gcc versions later than 13 are not supported!)"
    assert reason in machine.output
    machine.nvcc("VERSION", "bin/micromamba.nvcc", compiles=REJECTION)
    assert machine.run("cuda", status=1) == "cpu"
    assert "still for the CPU only" in machine.output


def test_the_build_follows_what_is_installed_later(machine: Machine) -> None:
    assert machine.run("build") == "cpu"
    machine.nvcc("12.6", "toolkit/bin/nvcc")
    assert machine.run("build") == "12.6 for 75"
    machine.driver("13.0", "8.9")
    assert machine.run("build") == "12.6 for 89"
    old_object = machine.root / "build/kernel.cu.o"
    old_object.touch()
    machine.nvcc("13.0", "toolkit/bin/nvcc")
    assert machine.run("cuda") == "13.0 for 89"
    assert not old_object.exists() and not (machine.root / ".cuda").exists()
    shutil.rmtree(machine.root / "toolkit")
    assert machine.run("build") == "cpu"


def test_the_users_choices_stay(machine: Machine) -> None:
    machine.driver("12.4")
    machine.nvcc("12.4")
    machine.nvcc("13.0", "other/nvcc")
    machine.configure(f"-DCMAKE_CUDA_COMPILER={machine.root}/other/nvcc", "-DCMAKE_CUDA_ARCHITECTURES=90")
    assert machine.run("build") == "13.0 for 90"
    machine.environment["CUDAARCHS"] = "80;90"
    assert machine.run("cuda", "12.1") == "12.1 for 80;90"
    machine.configure("-DFRAMERACE_CUDA=OFF")
    assert machine.run("build", typed="y") == "cpu"
    assert "licence" not in machine.output


def test_a_release_has_every_architecture(machine: Machine) -> None:
    machine.nvcc("12.4")
    machine.configure("-DFRAMERACE_RELEASE=ON")
    assert machine.run("build") == "12.4 for 75-real;80-real;86-real;87-real;90"


def test_a_failed_fetch_leaves_nothing_behind(machine: Machine) -> None:
    machine.driver("12.4")
    machine.script("bin/micromamba", 'mkdir -p "$5/bin"; exit 1')
    assert machine.run("build", typed="y") == "cpu"
    assert "could not be fetched" in machine.output
    assert machine.run("cuda", status=1) == "cpu"
    assert not list((machine.root / ".cuda").iterdir())


@pytest.mark.parametrize("version", ["11.8", "12", "latest", "../12.4"])
def test_a_bad_version_is_refused(machine: Machine, version: str) -> None:
    assert machine.run("cuda", version, status=1) == "cpu"
    assert "must be 12.0 or later" in machine.output
