# SPDX-License-Identifier: GPL-2.0-only
"""Changes random bytes of a program's DWARF, and checks that `perf-bpf probe` answers or refuses."""

import argparse
import random
import subprocess
import sys
from pathlib import Path

SECONDS = 20


def debug_sections(path):
    """Each as (offset, size)."""
    listing = subprocess.run(["objdump", "-h", path], check=True, capture_output=True, text=True)
    rows = [line.split() for line in listing.stdout.splitlines()]
    return [(int(row[5], 16), int(row[2], 16)) for row in rows
            if len(row) > 5 and row[1].startswith(".debug_")]


def damage(data, sections, chance):
    for _ in range(chance.choice((1, 1, 2, 8))):
        offset, size = chance.choices(sections, [size ** 0.5 for _, size in sections])[0]
        at = offset + chance.randrange(size)
        data[at] = chance.choice((0, 0xff, 0x80, data[at] ^ 1, chance.randrange(256)))
    return data


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("programs", nargs="+", type=Path)
    split = sys.argv.index("--")
    args = parser.parse_args(sys.argv[1:split])
    questions = [question.split(" ", 1) for question in sys.argv[split + 1:]]
    nr_faults = 0
    for program in args.programs:
        sections = debug_sections(program)
        for seed in range(args.seeds):
            damaged = Path(f"{program.name}.damaged.{seed}").absolute()
            damaged.write_bytes(damage(bytearray(program.read_bytes()), sections, random.Random(seed)))
            commands = [["timeout", str(SECONDS), "perf-bpf", "probe", "-x", str(damaged), *question]
                        for question in questions]
            failed = [command for command in commands
                      if subprocess.run(command, capture_output=True).returncode not in (0, 125)]
            if failed:
                print("crashed or hung:", failed[0][2:], flush=True)
                nr_faults += 1
            else:
                damaged.unlink()
    return int(nr_faults > 0)


if __name__ == "__main__":
    sys.exit(main())
