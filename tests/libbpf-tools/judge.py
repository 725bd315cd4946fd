# SPDX-License-Identifier: GPL-2.0-only
"""usage: judge.py prepare|report [TOOL...], in the directory that `run` has made.

prepare  Takes each tool's object out of its program, and prints the commands for the guest.
report   Compares their results with tools.py, and fails if an object is wrong with its terms.

PERF_BPF names another perf-bpf to run, which must be in this directory for the guest to see it.
"""
import json
import os
import shlex
import struct
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from tools import N, TOOLS, Tool

BUFFERS = ("events", "perf_map")
ET_REL, EM_BPF = 1, 247
SETUP = "modprobe -a loop md_mod; truncate -s 1M /tmp/disk; losetup /dev/loop0 /tmp/disk"


def embedded_object(program: bytes) -> bytes:
    """A skeleton holds the whole ELF file, whose section headers come last."""
    at = 0
    while True:
        at = program.index(b"\x7fELF", at + 1)
        if struct.unpack_from("<HH", program, at + 16) == (ET_REL, EM_BPF):
            headers, size, count = struct.unpack_from("<Q10xHH", program, at + 40)
            return program[at:at + headers + size * count]


def variants(name: str) -> dict[str, str]:
    terms = TOOLS[name].terms
    return {"plain": f"{name}.o"} | ({"terms": f"{name}.o/{terms}/"} if terms else {})


def map_name(tool: Tool) -> str:
    return tool.measure.split(".")[0].split("=")[0]


def prepare(names: list[str]) -> None:
    print(SETUP)
    for name in names:
        tool = TOOLS[name]
        program = Path(f"package/usr/sbin/{name}-libbpf").read_bytes()
        Path(f"{name}.o").write_bytes(embedded_object(program))
        dump = [] if tool.measure in ("", *BUFFERS) else ["--map-dump", map_name(tool)]
        for variant, event in variants(name).items():
            base = f"results/{name}.{variant}"
            command = [os.environ.get("PERF_BPF", "perf-bpf"), "trace", "--json", "-e", event, *dump,
                       "--summary", f"{base}.summary", "--", "./act", tool.action, str(N)]
            print(f"{shlex.join(command)} >{base}.out 2>{base}.err; echo $? >{base}.status")


def add_up(value: Any, path: list[str]) -> int:
    if isinstance(value, list):
        return sum(add_up(item, path) for item in value)
    if isinstance(value, dict):
        return add_up(value["value"], path) if "key" in value else add_up(value[path[0]], path[1:])
    return int(value)


def measured(tool: Tool, base: str) -> int:
    lines = [json.loads(line) for line in Path(f"{base}.out").read_text().splitlines()]
    if tool.measure in BUFFERS:
        return sum(line.get("event") == tool.measure for line in lines)
    first, *path = tool.measure.split(".")
    value = lines[-1]["maps"][map_name(tool)]
    if "=" in first:
        value = [entry for entry in value if entry["key"] == int(first.split("=")[1])]
    return add_up(value, path)


def expected(tool: Tool, base: str) -> int | None:
    if not isinstance(tool.expected, str):
        return tool.expected
    events = json.loads(Path(f"{base}.summary").read_text())["events"]
    hits = [event["hits"] for event in events if event["name"].endswith(f":{tool.expected}")]
    return hits[0] if hits and hits[0] else -1


def verdict(tool: Tool, base: str) -> tuple[str, str]:
    """The kind of result, and the figures if it is a wrong count."""
    said = Path(f"{base}.err").read_text()
    if int(Path(f"{base}.status").read_text()):
        return "refused, naming a term" if " prog:" in said or "/map:" in said else "refused", ""
    if tool.expected is None:
        return "runs, not counted", ""
    got, wanted = measured(tool, base), expected(tool, base)
    if got == wanted:
        return "right", ""
    return "wrong, naming a term" if " prog:" in said else "wrong", f" ({got} for {wanted})"


def report(names: list[str]) -> bool:
    plain: Counter[str] = Counter()
    best: Counter[str] = Counter()
    print(f"{'':24}{'as it is':40}with terms")
    for name in names:
        verdicts = [verdict(TOOLS[name], f"results/{name}.{variant}") for variant in variants(name)]
        print(f"{name:24}" + "".join(f"{kind + figures:40}" for kind, figures in verdicts).rstrip())
        plain[verdicts[0][0]] += 1
        best[verdicts[-1][0]] += 1
    print()
    for kind in sorted(plain | best):
        print(f"{kind:24}{plain[kind]:<40}{best[kind]}")
    print(f"\nThe output of each run is in {Path('results').resolve()}")
    return set(best) <= {"right", "runs, not counted"}


if __name__ == "__main__":
    chosen = sys.argv[2:] or list(TOOLS)
    if unknown := set(chosen) - set(TOOLS):
        sys.exit(f"there is no tool {', '.join(sorted(unknown))}")
    if sys.argv[1] == "prepare":
        prepare(chosen)
    elif not report(chosen):
        sys.exit(1)
