"""conda_install.py PREFIX CACHE PACKAGE...

Installs packages from conda-forge for fetch-cuda.sh, on a machine that has no conda.
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, packages: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # Rattler's errors have no class in common.
        sys.exit(f"conda-forge: {error}")
