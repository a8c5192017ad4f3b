"""Puts what Cargo builds into the wheel: the `howdah` executable, and the package's extension module.

HOWDAH_WHEEL_FROM      a directory in which Cargo has built both already, such as target/release
HOWDAH_WHEEL_PROFILE   Cargo's profile, if they are to be built now (default: release)
HOWDAH_WHEEL_PLATFORM  the wheel's platform tag (default: this machine's, which promises no glibc version)
"""

from __future__ import annotations

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The module keeps to the stable ABI of 3.9, so one wheel serves every later CPython.
PYTHON_TAG = "cp39-abi3"


def build(root: str) -> Path:
    """Has Cargo build both, and returns the directory in which it has put them."""
    if not shutil.which("cargo"):
        sys.exit("Building howdah needs Rust, from https://rustup.rs, and a C compiler. A built wheel needs neither.")
    command = ["cargo", "build", "--locked", "--package", "howdah-cli", "--package", "howdah-pyworker"]
    command += ["--profile", os.environ.get("HOWDAH_WHEEL_PROFILE", "release")]
    command += ["--message-format", "json-render-diagnostics"]
    cargo = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, check=False)
    if cargo.returncode == 0:
        for line in cargo.stdout.splitlines():
            executable = json.loads(line).get("executable")
            if executable:
                return Path(executable).parent
    sys.exit("Cargo could not build howdah. Its messages are above.")


class CargoHook(BuildHookInterface):  # type: ignore[type-arg]
    """Hatchling calls this before it packs the wheel."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Adds the executable as a script, which installers put on the environment's `PATH`, and the module."""
        if platform.system() != "Linux":
            sys.exit("howdah runs only on Linux. On Windows, use WSL.")
        built = Path(os.environ.get("HOWDAH_WHEEL_FROM") or build(self.root)).resolve()
        executable, module = built / "howdah", built / "libhowdah_pyworker.so"
        for path in (executable, module):
            if not path.is_file():
                sys.exit(f"{path} is missing. `cargo build --workspace` makes it.")
        build_data["shared_scripts"][str(executable)] = "howdah"
        if version == "editable":
            # The package is then imported from the source tree.
            link = Path(self.root, "python/howdah/_native.abi3.so")
            link.unlink(missing_ok=True)
            link.symlink_to(module)
        else:
            build_data["force_include"][str(module)] = "howdah/_native.abi3.so"
        platform_tag = os.environ.get("HOWDAH_WHEEL_PLATFORM", f"linux_{platform.machine()}")
        build_data["tag"] = f"{PYTHON_TAG}-{platform_tag}"
        build_data["pure_python"] = False
