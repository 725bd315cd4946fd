# SPDX-License-Identifier: GPL-2.0-only
"""The machine that the programs are built for and probed on: this one, or an arm64 guest.

With $ACCURACY_GUEST naming such a guest, only what needs its kernel runs there. The host compiles,
runs the rest under QEMU's user mode, and judges, which is several times faster.
"""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Iterable

TESTS = Path(__file__).resolve().parent.parent
GUEST = os.environ.get("ACCURACY_GUEST")
ARCH = "arm64" if GUEST else os.environ["TEST_ARCH"]

# What to put before a compiler, and before a program that it has made.
COMPILE = [str(TESTS / "scripts/cross")] if GUEST else []
EXECUTE = ["qemu-aarch64", "-L", os.environ["ARM64_SYSROOT"]] if GUEST else []
# For commands that attach nothing.
PERF_BPF = [*EXECUTE, os.environ["PERF_BPF_BUILD"] + "/arm64/stage/bin/perf-bpf"] if GUEST else ["perf-bpf"]


def run_as_root(jobs: Iterable[tuple[Path, str]]) -> None:
    """Runs each shell command in its directory, which is below the current one, and in a mount
    namespace of its own. The file stderr there gets its messages, and check_job() its outcome."""
    script = "".join(f"(cd {shlex.quote(str(directory))} && unshare -m sh -c {shlex.quote(command)} "
                     "</dev/null 2>stderr; echo $? >status)\n" for directory, command in jobs)
    Path("jobs.sh").write_text(script)
    boot = [str(TESTS / "guest/boot"), GUEST] if GUEST else []
    subprocess.run([*boot, "sh", "jobs.sh"], check=True, env={**os.environ, "GUEST_TIMEOUT": "36000"})


def check_job(directory: Path) -> None:
    status = int((directory / "status").read_text())
    if status:
        raise subprocess.CalledProcessError(status, ["perf-bpf"], stderr=(directory / "stderr").read_text()[-2000:])
