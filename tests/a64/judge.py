#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Compares the A64 decoder with objdump.

    judge.py DUMP ELF...          each distinct word in the .text of those files
    judge.py DUMP SEED COUNT      random words

DUMP is the program built from dump.c. What an instruction reads and writes is worked out here from
objdump's text alone, by the assembler's conventions: the destination comes first, and so on.
"""

import random
import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

FLAGS = 1 << 33
GENERAL = (1 << 32) - 1
X16, X17, X30, SP = 1 << 16, 1 << 17, 1 << 30, 1 << 31

FLOWS = {
    "call": r"bl|blr\w*",
    "jump": r"b|br|bra[ab]z?",
    "branch": r"bc?\.\w+|[ct]bn?z",
    "return": r"e?ret\w*",
    "trap": r"brk|hlt|udf",
}
ATOMIC = r"(ld(add|clr|eor|set|[su]m(ax|in))|swp)a?l?[bh]?"
HAS_NO_DESTINATION = r"st\w+|ccm[pn]|[ct]bn?z|br\w*|blr\w*|ret|prfu?m|rprfm|msr|sys|dc|ic|at|tlbi|c[fpv]p|wf[ei]t"
SETS_FLAGS = r"(add|sub|and|bic|adc|sbc)s|ccm[pn]|fc?cmpe?|fjcvtzs|(cpy|set)\w+"
READS_DESTINATION = r"movk|bfm|cas\w*|(pac|aut|xpac)[id]\w*|(cpy|set)\w+"
IMPLICIT = {  # what is read, and what is written
    r"hint #0x(7|1[89a-f])": (X30, X30),  # xpaclri, paciasp, autiasp...
    r"hint #0x[8ace]": (X16 | X17, X17),  # pacia1716...
    r"ret": (X30, 0),
    r"reta[ab]": (X30 | SP, 0),
    r"(bl|blr\w*) .*": (0, X30),
    r"svc .*": (0x13F, 1),
}


@dataclass
class Decoded:
    kind: str
    flow: str
    target: int
    reads: int
    writes: int
    stores: int
    imm: int
    step: int
    size: int


def mask_of(text: str) -> int:
    return sum({SP if name.endswith("sp") else 1 << int(name[1:])
                for name in re.findall(r"\b(?:[wx]\d+|w?sp)\b", text)})


def effects(name: str, text: str) -> tuple[int, int]:
    operands = [mask_of(operand) for operand in text.split(",")]
    written = [0]
    if re.fullmatch(r"(cpy|set)\w+", name):
        written = [0, 1, 2]
    elif re.fullmatch(ATOMIC, name):
        written = [1]
    elif re.fullmatch(r"ld(n|a?x)?p(sw)?|casp\w*", name):
        written = [0, 1]
    elif re.fullmatch(HAS_NO_DESTINATION, name) and not re.fullmatch(r"stl?x[rp][bh]?", name):
        written = []
    reads = writes = 0
    for index, mask in enumerate(operands):
        writes |= mask if index in written else 0
        reads |= mask if index not in written or re.fullmatch(READS_DESTINATION, name) else 0
    if base := re.search(r"\[(x\d+|sp)(?:[^]]*\]!|\], )", text):
        writes |= mask_of(base[1])
    for pattern, (more_reads, more_writes) in IMPLICIT.items():
        if re.fullmatch(pattern, f"{name} {text}".strip()):
            reads, writes = reads | more_reads, writes | more_writes
    return reads, writes | (FLAGS if re.fullmatch(SETS_FLAGS, name) else 0)


def access(name: str, text: str) -> tuple[int, int, int]:
    """The offset from the base, what is added to the base, and the number of bytes."""
    found = re.search(r"\[\w+(?:, #(-?\d+)|, [wx]zr.*)?\](!|, #(-?\d+))?$", text)
    assert found, text
    offset = int(found[1] or 0)
    size = {"b": 1, "h": 2, "w": 4}.get(name[-1]) or {"b": 1, "h": 2, "w": 4, "s": 4, "q": 16}.get(text[0], 8)
    is_pair = re.fullmatch(r"(ld|st)n?p(sw)?", name)
    return offset, offset if found[2] == "!" else int(found[3] or 0), size * (2 if is_pair else 1)


def constant(name: str, text: str) -> int:
    found = re.search(r"#(0x\w+)(?:, lsl #(\d+))?$", text)
    assert found, text
    value = int(found[1], 16) << (0 if name == "movk" else int(found[2] or 0))
    if name == "movn":
        return ~value % (1 << (32 if text[0] == "w" else 64))
    return -value % (1 << 64) if name.startswith("sub") else value


def faults(name: str, text: str, ours: Decoded) -> Iterator[str]:
    reads, writes = effects(name, text)
    stores = bool(re.fullmatch(rf"st\w+|cas\w*|{ATOMIC}|(cpy|set)\w+|svc|sys|dc|ic|at|tlbi|c[fpv]p", name))
    flow = next((flow for flow, pattern in FLOWS.items() if re.fullmatch(pattern, name)), "plain")
    target = re.search(r"(?:^| )(0x\w+)$", text)
    if ours.flow != flow and not (ours.kind == "unknown" and ours.flow == "trap"):
        yield "flow"
    if writes & ~ours.writes or stores > ours.stores:
        yield "a missed write"
    if ours.kind in ("unknown", "sve") or re.fullmatch("msr|smst.*|wf[ei]t", name) or (stores and "[" not in text):
        return
    if writes != ours.writes or stores != ours.stores:
        yield "a write too many"
    if reads != ours.reads & GENERAL:
        yield "reads"
    if (int(target[1], 16) if target else 0) != ours.target:
        yield "target"
    if bool(re.fullmatch(r"(lda?|stl?)x[rp][bh]?", name)) != (ours.kind == "exclusive"):
        yield "exclusive"
    if ours.kind == "access" and access(name, text) != (ours.imm, ours.step, ours.size):
        yield "access"
    if ours.kind == "immediate" and name != "orr" and constant(name, text) != ours.imm % (1 << 64):
        yield "constant"


def words_of(path: str) -> set[int]:
    subprocess.run(["aarch64-linux-gnu-objcopy", "-Obinary", "-j.text", path, "text"], check=True)
    return {word for word, in struct.iter_unpack("<I", Path("text").read_bytes())}


def random_words(seed: int, count: int) -> list[int]:
    """System instructions and register branches fill so little of the space that they get a share."""
    generator = random.Random(seed)
    bases = [(0, 32)] * 6 + [(0xD5032000, 13), (0xD5000000, 22), (0xD61F0000, 12), (0xD65F0000, 12)]
    return [base | generator.getrandbits(bits) for base, bits in generator.choices(bases, k=count)]


def main(dump: str, *arguments: str) -> int:
    is_random = arguments[0].isdigit()
    words = random_words(*map(int, arguments)) if is_random else sorted(set().union(*map(words_of, arguments)))
    code = struct.pack(f"<{len(words)}I", *words)
    Path("words").write_bytes(code)
    listing = subprocess.check_output(["aarch64-linux-gnu-objdump", "-Dz", "-bbinary", "-maarch64",
                                       "-Mno-aliases", "words"], text=True)
    theirs = re.findall(r"^ *\w+:\t\w{8} \t(\S+)\t?([^/;\n]*)", listing, re.M)
    lines = subprocess.check_output([dump], input=code).decode().splitlines()
    nr_valid = nr_unknown = nr_faults = 0
    for word, (name, text), line in zip(words, theirs, lines, strict=True):
        if name == ".inst":
            continue
        kind, flow, *numbers = line.split()
        nr_valid += 1
        nr_unknown += kind == "unknown" and name != "udf"
        for fault in faults(name, text.strip(), Decoded(kind, flow, *map(int, numbers))):
            nr_faults += 1
            print(f"{word:08x} {name} {text}: {fault}: {line}", file=sys.stderr)
    print(f"{nr_valid} instructions, {nr_unknown} unknown, {nr_faults} wrong")
    return int(nr_faults > 0 or nr_unknown >= nr_valid * (0.5 if is_random else 0.001))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
