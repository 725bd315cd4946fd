# SPDX-License-Identifier: GPL-2.0-only
"""Counts the calls of every function of real projects, built with -O2, and compares them with an
unoptimised build that counts for itself.

Documentation/accuracy.adoc has the method. A project is built once, in ./PROJECT.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from target import ARCH, COMPILE, EXECUTE, PERF_BPF, check_job, run_as_root

WORKLOADS = Path(__file__).resolve().parent / "workloads"
SOURCES = Path(os.environ["GUEST_CACHE"]) / "projects"
COMPILERS = {"gcc": "g++", "clang": "clang++"}
MOST_SILENT, MOST_MARKED = 1, 20  # percent

# The builds that miss those targets, and what they must not exceed. accuracy.adoc says why.
SHORTFALLS = {
    ("duktape", "clang"): (1, 35),
    ("tree-sitter", "gcc"): (1, 35 if ARCH == "arm64" else 30),
    ("tree-sitter", "clang"): (1, 45),
    ("toml++", "gcc"): (3 if ARCH == "arm64" else 2, 55),
    ("toml++", "clang"): (2, 55),
}
if ARCH == "arm64":
    SHORTFALLS["stb", "clang"] = (1, 25)


@dataclass(frozen=True)
class Project:
    """{src} stands for the unpacked source, and {work} for the directory of workloads."""
    source: str  # a glob for the directory, below SOURCES
    files: str  # and options, for the shell to expand
    args: str
    namespace: str = ""  # of a project in C++


PROJECTS = {
    # Lua's hashes would depend on addresses and on the time.
    "lua": Project("librust-lua52-sys-dev/usr/share/cargo/registry/lua52-sys-*/lua/src",
                   "-I{src} -DLUA_USE_POSIX $(ls {src}/*.c | grep -v -e luac.c -e lstate.c -e ltable.c) -lm "
                   "$(sed 's/= makeseed(L)/= 0/' {src}/lstate.c >lstate.c && echo lstate.c) "
                   "$(sed 's/IntPoint(p)/0/' {src}/ltable.c >ltable.c && echo ltable.c)",
                   "-E {work}/tour.lua"),
    "duktape": Project("duktape-dev/usr/share/duktape", "-I{src} {src}/duktape.c {work}/run-js.c -lm",
                       "{work}/tour.js"),
    "stb": Project("libstb-dev/usr/include/stb", "-I{src} {work}/tour-stb.c -lm", ""),
    "tree-sitter": Project("librust-tree-sitter-dev/usr/share/cargo/registry/tree-sitter-*",
                           "-I{src}/include -I{src}/src {src}/src/lib.c {work}/tour-tree-sitter.c "
                           "{src}/../../../../../../tree-sitter-c-src/usr/src/tree-sitter/c/*/parser/src/parser.c",
                           "{work}/count-calls.c"),
    "toml++": Project("libtomlplusplus-dev/usr",
                      "-std=c++17 -I{src}/include {src}/share/doc/*/examples/toml_to_json_transcoder.cpp",
                      "{src}/share/doc/*/examples/example.toml", "toml::"),
}


def run(directory: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)[:200]} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def expand(directory: Path, project: Project, text: str) -> list[str]:
    source = next(SOURCES.glob(project.source), None)
    if not source:
        sys.exit(f"{SOURCES / project.source} is missing: run tests/accuracy/fetch")
    text = text.format(src='"$1"', work='"$2"')
    words = run(directory, "sh", "-c", f"printf '%s\\0' {text}", "sh", str(source), str(WORKLOADS))
    return [word for word in words.split("\0") if word]


def build(directory: Path, project: Project, compiler: str, name: str, *options: str) -> None:
    if not (directory / name).exists():
        run(directory, *COMPILE, COMPILERS[compiler] if project.namespace else compiler, "-w", "-no-pie", *options,
            "-o", name, *expand(directory, project, project.files))


def plain_name(name: str) -> str:
    """A function's overloads and instantiations count together."""
    name, is_operator, operator = name.replace("(anonymous namespace)::", "").partition("::operator")
    nr_cut = 1
    while nr_cut:
        name, nr_cut = re.subn(r"<[^<>]*>|\[abi:\w+\]", "", name)
    return name + is_operator + operator


def true_calls(directory: Path, project: Project, compiler: str) -> Counter[str]:
    """Of each function that ran. No part of perf-bpf has a say in it."""
    judge = f"{compiler}-O0"
    run(directory, *COMPILE, compiler, "-O2", "-c", str(WORKLOADS / "count-calls.c"))
    build(directory, project, compiler, judge, "-O0", "-finstrument-functions", "count-calls.o")
    run(directory, "env", "-i", *EXECUTE, *command(directory, project, judge))
    symbols = {int(address, 16): name for address, _, name in
               map(str.split, run(directory, "nm", "--defined-only", judge).splitlines())}
    calls: Counter[str] = Counter()
    for address, count in map(str.split, (directory / "calls").read_text().splitlines()):
        # A deleting destructor passes the call on to the one that the source has.
        if not (symbol := symbols.get(int(address, 16), "D0Ev")).endswith("D0Ev"):
            calls[symbol] += int(count)
    by_name: Counter[str] = Counter()
    for name, count in zip(run(directory, "c++filt", "-p", *calls).splitlines(), calls.values()):
        if name.startswith(project.namespace):
            by_name[plain_name(name)] += count
    return by_name


def command(directory: Path, project: Project, program: str) -> list[str]:
    """Every build runs under one name, since a program may read that."""
    (directory / "program").unlink(missing_ok=True)
    (directory / "program").hardlink_to(directory / program)
    return ["./program", *expand(directory, project, project.args)]


@dataclass
class Counts:
    hits: Counter[str]
    marked: set[str]
    known: set[str]  # the functions that have a site


def sites_of(directory: Path, program: str, *points: str) -> list[list[dict]]:
    events = run(directory, *PERF_BPF, "probe", "-x", f"./{program}", "--json",
                 *(f"--definition=e{i}={point}" for i, point in enumerate(points)))
    return [event["sites"] for event in json.loads(events)]


def count_under_glob(directory: Path, project: Project, program: str) -> Counts:
    glob = project.namespace + "*"
    workload = command(directory, project, program)
    run_as_root([(directory, 'env -i PATH="$PATH" XDG_CACHE_HOME="$PWD/cache" ' + shlex.join(
        ["perf-bpf", "trace", "--json", "-o", "rows.json", "--probe", f"exec=./program;e={glob}", "--by", "func",
         "--", *workload]) + " >printed")])
    check_job(directory)
    counts, unmarked_rows = Counts(Counter(), set(), set()), set()
    for row in map(json.loads, (directory / "rows.json").read_text().splitlines()):
        counts.hits[plain_name(row["by"]["func"])] += row["count"]
        if not row.get("doubtful"):
            unmarked_rows.add(row["by"]["func"])
    for site in sites_of(directory, program, glob)[0]:
        counts.known.add(plain_name(site["function"]))
        if site["doubtful"]:
            counts.marked.add(plain_name(site["function"]))
            if site["function"] in unmarked_rows:
                sys.exit(f"'{site['function']}' has a doubtful site, but not a doubtful row")
    return counts


def differing_alone(directory: Path, project: Project, program: str, names: list[str]) -> list[str]:
    """Those whose sites or doubts, when asked for by name, are not what the glob gives them."""
    def facts(sites: list[dict]) -> list[tuple[str, bool]]:
        return sorted((site["address"], site["doubtful"]) for site in sites)

    everything, *alone = sites_of(directory, program, project.namespace + "*",
                                  *(f'"{name}"' if " " in name else name for name in names))
    in_glob = defaultdict(list)
    for site in everything:
        in_glob[plain_name(site["function"])].append(site)
    return [name for name, sites in zip(names, alone) if facts(sites) != facts(in_glob[name])]


def judge(name: str, compiler: str, level: str, verbose: bool) -> bool:
    directory, project, program = Path(name), PROJECTS[name], compiler + level
    directory.mkdir(exist_ok=True)
    calls = true_calls(directory, project, compiler)
    build(directory, project, compiler, program, level, "-g")
    counts = count_under_glob(directory, project, program)
    gone = sorted(calls.keys() - counts.known)
    probed = sorted(calls.keys() & counts.known)
    wrong = {function for function in probed if counts.hits[function] != calls[function]}
    marked = counts.marked.intersection(probed)
    silent = sorted(wrong - marked)
    differing = differing_alone(directory, project, program, [name for name in probed if "{lambda" not in name])
    print(f"{name}, {compiler} {level}: of {len(probed)} functions, {len(silent)} are wrong and unmarked; "
          f"{len(marked)} are marked, and {len(wrong & marked)} of those wrong; {len(gone)} more have no code")
    if verbose:
        for function in silent:
            print(f"  {function}: {counts.hits[function]} hits for {calls[function]} calls")
    faults = [f"'{function}' has other sites alone than under a glob" for function in differing]
    if 100 * len(silent) > MOST_SILENT * len(probed) or 100 * len(marked) > MOST_MARKED * len(probed):
        print(f"  this misses the targets of {MOST_SILENT}% wrong and unmarked, and {MOST_MARKED}% marked")
    most_silent, most_marked = SHORTFALLS.get((name, compiler), (MOST_SILENT, MOST_MARKED))
    if 100 * len(silent) > most_silent * len(probed):
        faults.append("too many functions are wrong and unmarked")
    if 100 * len(marked) > most_marked * len(probed):
        faults.append("too many functions are marked")
    if len(gone) * 4 >= len(probed):
        faults.append("too many functions are not found")
    for fault in faults:
        print(f"fault: {fault}")
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", action="append", choices=PROJECTS, help="default: all")
    parser.add_argument("--compiler", action="append", choices=COMPILERS, help="default: both")
    parser.add_argument("--level", default="2", help="of optimisation")
    parser.add_argument("-v", "--verbose", action="store_true", help="name the wrong and unmarked")
    args = parser.parse_args()
    return not all([judge(name, compiler, f"-O{args.level}", args.verbose)
                    for name in args.project or PROJECTS for compiler in args.compiler or COMPILERS])


if __name__ == "__main__":
    sys.exit(main())
