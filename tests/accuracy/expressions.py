# SPDX-License-Identifier: GPL-2.0-only
"""Makes up expressions, and compares what probes give for them with what the C compiler computes.

The program evaluates each expression's very text. A twin of it, with a test before each division,
shift, index and read, says when C would be undefined: a probe must then give a failed read. Each
expression is tried at a function's entry and at its return, and some as filters and sums.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

NR_CALLS = 40
NR_EXPRESSIONS = 40
NR_FILTERS = 8
# What a return probe keeps from its entry is limited.
PER_RETURN_PROBE = 5

TYPES = ["signed char", "unsigned char", "char", "short", "unsigned short", "int", "unsigned int",
         "long", "unsigned long", "_Bool", "enum level", "uint16_t", "int64_t"]
MEMBERS = {f"m{i}": kind for i, kind in enumerate(TYPES)}
BIT_FIELDS = {"b3": "unsigned int", "b7": "int", "b31": "unsigned int", "b32": "unsigned int",
              "b20": "long"}
NUMBERS = ["0", "1", "2", "3", "7", "31", "32", "100", "255", "010", "0x7fff", "0x80000000",
           "2147483648", "4294967295U", "1U", "1L", "5UL", "0xffffffffffffffff", "'a'", "'\\n'",
           "LOW", "HIGH", "EINVAL", "sizeof(struct node)", "sizeof(short)", "sizeof(s->list)"]
VALUES = [0, 0, 1, 1, 2, 3, 4, 5, -1, -2, 31, 32, 63, 64, 127, 128, 255, 256, -128, 32767, 65535,
          2**31 - 1, 2**31, -2**31, 2**32 - 1, 2**32, 2**63 - 1, -2**63]
PRECEDENCE = {"||": 1, "&&": 2, "|": 3, "^": 4, "&": 5, "==": 6, "!=": 6, "<": 7, "<=": 7, ">": 7,
              ">=": 7, "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "%": 10}
CHOICE, UNARY, PRIMARY = 0, 11, 12

PRELUDE = r"""
#include <errno.h>
#include <stdint.h>
#include <stdio.h>

enum level { LOW = -2, MIDDLE, HIGH = 70000 };
typedef unsigned short half;

static int undefined, unknown;

/* The processor traps on the lowest number divided by -1, so C cannot judge that. */
#define DIVIDE(a, op, b) ({ __typeof__((a) + (b)) x = (a), y = (b), result = 0; \
	if (!y) undefined = 1; \
	else if (y < 0 && y == -1 && x && x == -x) unknown = 1; \
	else result = x op y; \
	result; })
"""


@dataclass
class Node:
    text: str
    checked: str  # the twin
    precedence: int = PRIMARY


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.parameters = {f"a{i}": self.random.choice(TYPES) for i in range(5)}
        self.nr_names = 0

    def name(self) -> str:
        self.nr_names += 1
        return f"t{self.nr_names}"

    def inner(self, node: Node, precedence: int) -> str:
        return f"({node.text})" if node.precedence < precedence else node.text

    def leaf(self) -> Node:
        kind = self.random.randrange(10)
        if kind < 2:
            text = self.random.choice(NUMBERS)
            return Node(text, text)
        if kind == 2:
            member = self.random.choice(list(MEMBERS))
            return Node(f"s->next->{member}",
                        f"(s->next ? s->next : (undefined = 1, s))->{member}")
        text = self.random.choice(
            list(self.parameters) if kind < 6 else ["global", "s->list[2]", "table[1][2]"]
            if kind == 6 else [f"s->{member}" for member in {**MEMBERS, **BIT_FIELDS}])
        return Node(text, text)

    def element(self, depth: int) -> Node:
        index, i = self.expression(depth), self.name()
        # A constant index that is out of bounds is an error.
        if not re.search(r"\b(a\d|global|table|m\d+|b\d+)\b", index.text):
            index = Node("a0 % 8", "(a0 % 8)", PRECEDENCE["%"])
        array, count = self.random.choice([("s->list", 5), ("table[1]", 3), ("s->bytes", 8)])
        if self.random.randrange(4) == 0:
            masked = f"({index.text}) & 1"
            return Node(f"*({array} + ({masked}))", f"{array}[({index.checked}) & 1]", UNARY)
        return Node(f"{array}[{index.text}]",
                    f"{array}[({{ __int128 {i} = {index.checked}; "
                    f"{i} < 0 || {i} >= {count} ? (undefined = 1) - 1 : (int){i}; }})]")

    def binary(self, depth: int) -> Node:
        op = self.random.choice(list(PRECEDENCE) + ["+", "-", "*", "/"])
        left, right = self.expression(depth), self.expression(depth)
        first = self.inner(left, PRECEDENCE[op])
        # These two are not C's: "!a == 1" and "c == 0xff".
        if first.startswith("!"):
            first = f"({first})"
        if op in ("==", "!=") and right.text.startswith("0x"):
            right = Node("0x7f", "0x7f")
        a, b = f"({left.checked})", f"({right.checked})"
        x, y = self.name(), self.name()
        if op in "/%":
            checked = (f"({{ __auto_type {x} = +{a}; __auto_type {y} = +{b}; "
                       f"DIVIDE({x}, {op}, {y}); }})")
        elif op in ("<<", ">>"):
            checked = (f"({{ __auto_type {x} = +{a}; __int128 {y} = {b}; if ({y} < 0 || "
                       f"{y} >= 8 * sizeof({x})) {y} = (undefined = 1); {x} {op} (int){y}; }})")
        else:
            checked = f"({a} {op} {b})"
        second = self.inner(right, PRECEDENCE[op] + 1)
        if second.startswith("!"):
            second = f"({second})"
        return Node(f"{first} {op} {second}", checked, PRECEDENCE[op])

    def expression(self, depth: int) -> Node:
        kind = self.random.randrange(12) if depth else -1
        if kind < 1:
            return self.leaf()
        if kind < 8:
            return self.binary(depth - 1)
        if kind == 8:
            return self.element(depth - 1)
        operand = self.expression(depth - 1)
        if kind == 9:
            yes, no = self.expression(depth - 1), self.expression(depth - 1)
            return Node(f"{self.inner(operand, CHOICE + 1)} ? {yes.text} : {no.text}",
                        f"(({operand.checked}) ? ({yes.checked}) : ({no.checked}))", CHOICE)
        op = self.random.choice(["-", "~", "!"] if kind == 10 else
                                [f"({name})" for name in TYPES + ["half"]])
        text = self.inner(operand, PRIMARY if op in ("-", "(half)") else UNARY)
        return Node(op + text, f"({op}({operand.checked}))", UNARY)

    def value(self) -> str:
        value = self.random.choice(VALUES + [self.random.getrandbits(64)] * 4)
        return f"{value % 2**64}ULL"

    def values(self, count: int) -> str:
        return ", ".join(self.value() for _ in range(count))

    def program(self, expressions: list[Node]) -> str:
        members = "".join(f"{kind} {name}; " for name, kind in MEMBERS.items())
        members += "".join(f"{kind} {name}:{name[1:]}; " for name, kind in BIT_FIELDS.items())
        nr_members = len(MEMBERS) + len(BIT_FIELDS)
        parameters = "struct node *s, " + ", ".join(f"{k} {n}" for n, k in self.parameters.items())
        arguments = "s, " + ", ".join(self.parameters)
        lines = [PRELUDE,
                 f"struct node {{ {members}short list[5]; unsigned char bytes[8]; "
                 "struct node *next; };",
                 f"long global; half unused; unsigned int table[2][3] = {{ {self.values(6)} }};",
                 f"__attribute__((noinline)) void probed({parameters})",
                 '{ __asm__ volatile("" : : "r"(s), ' +
                 ", ".join(f'"r"({name})' for name in self.parameters) + ' : "memory"); }',
                 f"static void judge({parameters}) {{ probed({arguments});"]
        for node in expressions:
            lines.append(f"undefined = unknown = 0; (void)({node.checked});\n"
                         'if (unknown || undefined) printf(unknown ? "? " : "! ");\n'
                         f'else if (({node.text}) < 0) printf("%lld ", (long long)({node.text}));\n'
                         f'else printf("%llu ", (unsigned long long)({node.text}));')
        lines.append('puts(""); } int main(void) { static struct node s, other;')
        for call in range(NR_CALLS):
            lines += [f"other = (struct node){{ {self.values(nr_members)} }};",
                      f"s = (struct node){{ {self.values(nr_members)}, {{ {self.values(5)} }}, "
                      f"{{ {self.values(8)} }}, {'&other' if call % 4 else 0} }};",
                      f"global = {self.value()}; judge(&s, {self.values(5)});"]
        return "\n".join(lines + ["}"])


def trace(options: list[str]) -> tuple[dict[str, list[Any]], list[list[str]]]:
    """Returns the JSON lines of each event, and each call's results as the program printed them."""
    run = subprocess.run(["perf-bpf", "trace", "-q", "--json", "-o", "lines", "-x", "./made",
                          *options, "--", "./made"], text=True, capture_output=True, check=False)
    if run.returncode:
        sys.exit(run.stderr)
    events: dict[str, list[Any]] = {}
    for line in map(json.loads, Path("lines").read_text().splitlines()):
        events.setdefault(line["event"].split(":")[-1], []).append(line)
    return events, [line.split() for line in run.stdout.splitlines()]


def is_plain_test(node: Node) -> bool:
    """A filter compares a variable with a number by their values, where C may convert them."""
    return any(f" {op} {number}" in node.text.replace(" -", " ") for number in NUMBERS[:18]
               for op, precedence in PRECEDENCE.items() if precedence in (6, 7))


def compare(expressions: list[Node]) -> Iterator[Optional[str]]:
    """Yields None for each value that is right, and else what is wrong."""
    fields = [f"e{i}=({node.text})" for i, node in enumerate(expressions)]
    options = ["--probe", "entry=probed " + " ".join(fields)]
    for i in range(0, len(fields), PER_RETURN_PROBE):
        options += ["--probe", f"exit{i}=probed%return " + " ".join(fields[i:i + PER_RETURN_PROBE])]
    events, truth = trace(options)
    if len(events) != len(options) // 2 or any(len(hits) != NR_CALLS for hits in events.values()):
        sys.exit("some hits are missing")
    for name, hits in events.items():
        for call, hit in enumerate(hits):
            for field, value in hit["fields"].items():
                wanted = truth[call][int(field[1:])]
                got = {None: "!", "LOW": "-2", "MIDDLE": "-1", "HIGH": "70000"}.get(value, str(value))
                yield None if wanted in (got, "?") else \
                    f"{name}, call {call}: {fields[int(field[1:])]} is {got}, not {wanted}"

    defined = [i for i, node in enumerate(expressions)
               if not is_plain_test(node) and all(row[i] not in "!?" for row in truth)][:NR_FILTERS]
    options = [word for i in defined
               for word in ("--probe", f"f{i}=probed", "--filter", expressions[i].text)]
    events, _ = trace(options + ["--sum", expressions[defined[0]].text])
    for i in defined:
        kept = [int(row[defined[0]]) for row in truth if row[i] != "0"]
        rows = events.get(f"f{i}", [])
        totals = sum(row["count"] for row in rows), sum(row["sum"] for row in rows)
        yield None if totals == (len(kept), sum(kept)) else \
            f"the filter {expressions[i].text} has {totals}, not {len(kept), sum(kept)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1-3", metavar="FIRST-LAST")
    parser.add_argument("--build", action="append", metavar="'COMPILER FLAG...'")
    args = parser.parse_args()
    first, last = map(int, args.seeds.split("-"))
    status = 0
    for build in args.build or ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"]:
        results: list[Optional[str]] = []
        for seed in range(first, last + 1):
            maker = Maker(seed)
            expressions = [maker.expression(1 + i % 4) for i in range(NR_EXPRESSIONS)]
            Path("made.c").write_text(maker.program(expressions))
            subprocess.run([*build.split(), "-g", "-w", "-fwrapv", "-fno-eliminate-unused-debug-types",
                            "-o", "made", "made.c"], check=True)
            results += [fault and f"seed {seed}: {fault}" for fault in compare(expressions)]
        faults = [fault for fault in results if fault]
        print(*faults[:10], f"{build}: {len(faults)} faults in {len(results)} values", sep="\n")
        status |= bool(faults)
    return status


if __name__ == "__main__":
    sys.exit(main())
