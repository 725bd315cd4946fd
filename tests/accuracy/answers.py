# SPDX-License-Identifier: GPL-2.0-only
"""Asks perf, perf-bpf and the DWARF itself about the functions of one file."""

import glob
import hashlib
import json
import os
import re
import struct
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass

LIBC = f"/usr/lib/{os.environ['MULTIARCH']}/libc.so.6"


@dataclass(frozen=True)
class Machine:
    """The last three are patterns for instructions, as objdump prints them."""
    objdump_name: str
    registers: list[str]  # as tracefs names them, by DWARF number
    branch: str  # with or without a condition, up to its target
    jump: str  # the same, without
    unprobed: str  # the kernel refuses a uprobe there


MACHINE = {
    "x86": Machine("i386:x86-64", "ax dx cx bx si di bp sp r8 r9 r10 r11 r12 r13 r14 r15".split(),
                   r"j\w+ +", r"jmp +", r"lock|v|k"),
    "arm64": Machine("aarch64", [f"x{number}" for number in range(30)] + ["lr", "sp"],
                     r"(?:b|b\.\w+|br|[ct]bn?z)\t(?:.*, )?", r"b\t", r"svc|msr|ld[a]?x|st[l]?x|aut|yield|brk"),
}[os.environ["TEST_ARCH"]]


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Subject:
    """libc, or the 6.1 guest's vmlinux."""

    def __init__(self, name):
        self.is_kernel = name == "vmlinux"
        if self.is_kernel:
            self.path, = glob.glob(os.environ["GUEST_CACHE"] + "/6.1/usr/lib/debug/boot/vmlinux-*")
        else:
            self.path = LIBC
        self.build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", self.path))[1]
        self.debug_path = self.path if self.is_kernel else \
            f"/usr/lib/debug/.build-id/{self.build_id[:2]}/{self.build_id[2:]}.debug"
        # Each as (name, addresses, file offset).
        self.sections = [(name, range(int(start, 16), int(start, 16) + int(size, 16)), int(offset, 16))
                         for name, start, offset, size in re.findall(
                             r"(\S+) +PROGBITS +(\w+) (\w+) (\w+) \w+ +AX", output("readelf", "-SW", self.path))]
        self.addresses = defaultdict(set)
        self.symbols = defaultdict(set)
        symbols = output("nm", self.debug_path)
        self.patched = set(self.find_patched(symbols)) if self.is_kernel else set()
        for address, symbol in re.findall(r"^(\w+) [TtWwi] (\S+)$", symbols, re.M):
            self.addresses[symbol].add(int(address, 16))
            self.symbols[int(address, 16)].add(symbol)

    def find_patched(self, symbols):
        """Yields the static branches, static calls and user accesses, where kprobes are refused."""
        loads = [[int(number, 16) for number in load] for load in re.findall(
            r"LOAD +(\w+) (\w+) \w+ (\w+)", output("readelf", "-lW", self.path))]
        for table, size in (("__jump_table", 16), ("__ex_table", 12), ("static_call_sites", 8)):
            start, stop = (int(re.search(rf"^(\w+) . __{end}_{table}$", symbols, re.M)[1], 16)
                           for end in ("start", "stop"))
            offset, = (at + start - first for at, first, length in loads if 0 <= start - first < length)
            with open(self.path, "rb") as file:
                data = os.pread(file.fileno(), stop - start, offset)
            for at in range(0, len(data), size):
                yield start + at + struct.unpack_from("<i", data, at)[0]

    def is_freed(self, address):
        """The kernel frees its start-up code, and never loads that for a module's exit."""
        return any(name in (".init.text", ".exit.text") and address in addresses
                   for name, addresses, _ in self.sections)

    def instructions(self, start, size):
        """Maps addresses to their instructions, as objdump prints them."""
        offset, = (offset + start - addresses.start for _, addresses, offset in self.sections
                   if start in addresses)
        with open(self.path, "rb") as file, tempfile.NamedTemporaryFile() as code:
            code.write(os.pread(file.fileno(), size, offset))
            code.flush()
            listing = output("objdump", "-D", "-bbinary", "-m", MACHINE.objdump_name, "--no-show-raw-insn",
                             f"--adjust-vma={start:#x}", code.name)
        return {int(at, 16): text.partition("//")[0].strip() for at, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.M)}

    def instances(self, names=()):
        found = defaultdict(list)
        for line in output("dwarf-instances", self.debug_path, *names).splitlines():
            instance = json.loads(line)
            found[instance["name"]].append(instance)
        return found

    def functions(self, count):
        """COUNT of the functions that the DWARF has code for: always the same, in no pattern."""
        return sorted(self.instances(), key=lambda name: hashlib.sha1(name.encode()).digest())[:count]

    def ask(self, tool, function, *options):
        """The tool's lines and messages for FUNCTION with its parameters, or failing that, alone."""
        for definition in (f"e={function} $params", f"e={function}"):
            done = subprocess.run(
                [*tool, "probe", "-k" if self.is_kernel else "-x", self.path, *options, "-D", definition],
                capture_output=True, text=True, errors="replace", check=False)
            if done.returncode == 0:
                break
        return {"status": done.returncode, "lines": done.stdout.splitlines(), "stderr": done.stderr}

    def ask_perf(self, function, directory):
        """perf takes a second for each question about the kernel, so its answers are kept."""
        path = f"{directory}/{self.build_id}/{function}.json"
        if not os.path.exists(path):
            # It mounts tracefs, and leaves it mounted.
            answer = self.ask(["unshare", "-m", "perf"], function, "--max-probes=30000")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path + ".new", "w", encoding="utf-8") as file:
                json.dump(answer, file)
            os.rename(path + ".new", path)
        with open(path, encoding="utf-8") as file:
            return json.load(file)
