# SPDX-License-Identifier: GPL-2.0-only
"""Resolves functions and their parameters with perf and with perf-bpf, and sorts the differences.

The DWARF, read by a third program, says who is right. A class whose name starts with "FAULT" is
one where it does not bear perf-bpf out. Documentation/accuracy.adoc explains the classes.
"""

import argparse
import json
import os
import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from answers import MACHINE, Subject

REGISTERS = MACHINE.registers
ENDS_BLOCK = re.compile(rf"\b({MACHINE.branch}|call|blr?\t|ret)")
DW_OP_REG0 = 0x50
# DW_OP_implicit_value, DW_OP_implicit_pointer and DW_OP_GNU_implicit_pointer.
NOT_AN_ADDRESS = {0x9e, 0xa0, 0xf2}


def location(text):
    """A tracefs argument's name and place, spelled one way."""
    name, place = re.match(r"(\w+)=([^:]+)", text).groups()
    place = re.sub(r"\$stack\b", "%sp", place)
    if place.startswith("\\"):
        bits = int(re.search(r":[sux](\d+)|$", text)[1] or 64)
        place = f"\\{int(place[1:], 0) % 2**bits}"
    return name, place


def perf_sites(subject, answer, instances):
    """Maps each address to its arguments' places."""
    sites = {}
    for line in answer["lines"]:
        _, point, *args = line.split()
        if subject.is_kernel:
            symbol, offset = point.split("+")
            choices = sorted(start + int(offset) for start in subject.addresses[symbol])
            # perf names a static function without saying which. Give it the benefit of the doubt.
            address = max(choices, key=lambda choice: (
                any(holds(instance, choice) for instance in instances), choice not in sites))
        else:
            address = int(point.split(":")[-1], 16)
        sites[address] = dict(location(arg) for arg in args)
    return sites


def our_place(arg):
    if arg["tracefs"]:
        return location(arg["tracefs"])[1]
    widened = re.fullmatch(r"\((%\w+|[+-]\d+\(%\w+\)) << \d+\) s?>> \d+", arg["fetch"])
    return widened[1] if widened else arg["fetch"]


def our_sites(answer):
    """The same for perf-bpf, with the values that tracefs cannot express too."""
    if answer["status"] != 0:
        return {}
    return {int(site["address"], 16): {arg["name"]: our_place(arg) for arg in site["args"]
                                       if not arg["missing"]}
            for site in json.loads("\n".join(answer["lines"]))[0]["sites"]}


def holds(instance, address):
    return address == instance["entry"] or any(lo <= address < hi for lo, hi in instance["ranges"])


def form(ops):
    """A DWARF expression as a register's name, "memory" or "computed"."""
    if len(ops) == 1 and 0 <= ops[0] - DW_OP_REG0 < len(REGISTERS):
        return "%" + REGISTERS[ops[0] - DW_OP_REG0]
    return "memory" if len(ops) == 1 and ops[0] not in NOT_AN_ADDRESS else "computed"


def sign_extensions(number):
    return [number - 2**bits + 2**width for bits in (8, 16, 32) for width in (16, 32, 64)
            if number >> bits - 1 == 1]


class Comparison:
    def __init__(self, subject, function, instances, messages):
        self.subject, self.function, self.instances = subject, function, instances
        self.messages = messages
        self.entries = {instance["entry"]: instance for instance in instances}
        self.marks = {mark for instance in instances for mark in instance["marks"]}

    def symbols(self, address):
        return " ".join(self.subject.symbols.get(address, ()))

    def is_covered(self, address, ours):
        """Whether ADDRESS is in a copy that we probe elsewhere, or starts a part of one."""
        ours = [*ours, *(start for start in self.marks & self.subject.patched
                         if any(self.is_moved(start, site) or self.jump_target(site) == start
                                for site in ours))]
        pieces = [address] + [lo for lo, hi in self.entries.get(address, {}).get("ranges", ()) if lo < hi]
        return any(any(holds(instance, piece) for piece in pieces)
                   and any(holds(instance, site) for site in ours) for instance in self.instances)

    def is_part(self, address):
        return (re.search(r"\.(part\.|cold)", self.symbols(address))
                or self.entries.get(address, {}).get("is_part"))

    def is_rest_of_call(self, address):
        """Whether ADDRESS has a copy with no start, in a part, while another copy has one."""
        copy = self.entries.get(address)
        return (copy and self.marks and not any(holds(copy, mark) for mark in self.marks)
                and (copy["in_part"] or self.is_part(copy["function"])))

    def is_moved(self, start, site):
        """Whether SITE is a better place than START, with no branch between the two."""
        if not 0 < abs(site - start) <= 32:
            return False
        first, last = sorted((start, site))
        code = self.subject.instructions(first, 4096)
        if not code.keys() >= {start, site} or any(
                first <= at < last and ENDS_BLOCK.search(text) for at, text in code.items()):
            return False
        head = next(at for at, text in code.items() if at >= start and "nop" not in text)
        return start in self.subject.patched or re.match(MACHINE.unprobed, code[head]) or any(
            at >= start and re.fullmatch(rf"{MACHINE.branch}({start:#x}|{head:#x})", text)
            for at, text in code.items())

    def jump_target(self, address):
        jump = re.fullmatch(MACHINE.jump + r"(0x\w+)", self.subject.instructions(address, 16)[address])
        return jump and int(jump[1], 16)

    def leads_into(self, address, instance):
        """Whether ADDRESS is in the copy, or runs straight into it."""
        for at, text in self.subject.instructions(address, 64).items():
            if holds(instance, at):
                return True
            if ENDS_BLOCK.search(text):
                return holds(instance, self.jump_target(at)) if self.jump_target(at) else False
        return False

    def site_only_ours(self, address):
        if address in self.entries:
            return "site: perf misses a copy"
        if address in self.marks:
            return "site: perf misses a further start of a copy"
        if self.function in self.symbols(address).split():
            return "site: perf misses a symbol of that name"
        if (any(self.is_moved(start, address) for start in self.marks | self.entries.keys())
                or self.jump_target(address) in self.marks):
            return "site: ours is beside a start that heads a loop or cannot take a probe"
        if any(self.leads_into(address, instance) for instance in self.instances):
            return "site: ours is a way into a copy that passes no marked start"
        if re.search("may be wrong|may have the wrong value", self.messages):
            return "site: ours is elsewhere, with a warning"
        return "FAULT: our site is no start"

    def site_not_ours(self, address, ours):
        if self.subject.is_freed(address):
            return "is in code that the kernel frees"
        if self.is_part(address) or self.is_rest_of_call(address):
            return "is a .part or .cold, not a call"
        if any(self.is_moved(address, site) for site in ours):
            return "heads a loop or cannot take a probe, and ours is beside it"
        if self.is_covered(address, ours):
            return "is inside a copy that we probe elsewhere"
        if "cannot be probed" in self.messages:
            return "cannot take a probe, and we say so"
        if address not in self.entries:
            return "is in no copy"
        if re.search("may be wrong|may have the wrong value", self.messages) and ours:
            return "is in a function that we probe elsewhere, with a warning"
        if address not in self.marks and all(lo == hi for lo, hi in self.entries[address]["ranges"]):
            return "is in a copy with neither code nor a start in the line table"
        return None

    def dwarf_forms(self, address, name):
        starting = [instance for instance in self.instances if instance["entry"] == address]
        return {form(ops) for instance in starting or self.instances
                if holds(instance, address) or address in instance["marks"]
                for lo, hi, ops in instance["params"].get(name, ()) if lo <= address <= hi}

    def left_out(self, name):
        return re.search(rf"leaves out what is not a number.*\b{name}\b", self.messages)

    def argument(self, address, name, ours, theirs):
        forms = self.dwarf_forms(address, name)
        if ours == theirs:
            return "value: the same"
        if ours and ours not in forms and not forms & {"memory", "computed"}:
            return "FAULT: our value is not the DWARF's"
        if not theirs:
            return "value: perf lacks it"
        if not forms:
            return "value: perf's has no location there"
        if not ours and forms <= {theirs, "memory"} and self.left_out(name):
            return "value: perf gives the first word of a struct"
        if theirs in forms:
            return "value: two views at one address" if ours else "FAULT: we lack a value"
        if theirs.startswith("%"):
            return "value: perf names a register that is not all of it"
        if ours and ours[0] == theirs[0] == "\\" and int(theirs[1:]) in sign_extensions(int(ours[1:])):
            return "value: perf sign-extends an unsigned constant"
        if ours in forms and len(forms) > 1:
            return "value: two views at one address"
        if theirs.startswith(f"@{name}+"):
            return "value: perf takes a parameter's name for a symbol"
        if "memory" not in forms and not theirs.startswith("\\"):
            return "value: perf takes the first step of a computation for an address"
        return "FAULT: values differ"

    def differences(self, ours, theirs):
        """Yields (class, example)."""
        for address in sorted(ours.keys() | theirs.keys() | self.entries.keys()):
            where = f"{self.function} {address:#x}"
            if address in ours and address in theirs:
                yield "site: the same", where
                for name in sorted(ours[address].keys() | theirs[address].keys()):
                    pair = ours[address].get(name), theirs[address].get(name)
                    yield self.argument(address, name, *pair), f"{where} {name}: {pair[0]}, perf {pair[1]}"
            elif address in ours:
                yield self.site_only_ours(address), where
            else:
                whose = "perf's" if address in theirs else "an entry that neither takes"
                reason = self.site_not_ours(address, ours)
                yield f"site: {whose} {reason}" if reason else f"FAULT: we miss {whose}", where


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=("libc", "vmlinux"))
    parser.add_argument("--count", type=int, help="of functions (default: all)")
    parser.add_argument("--answers", default="perf-answers", help="a directory that keeps perf's answers")
    parser.add_argument("--examples", type=int, default=1, help="to show for each class")
    args = parser.parse_args()
    subject = Subject(args.subject)
    functions = subject.functions(args.count)
    instances = subject.instances(functions)

    def compare(function):
        answer = subject.ask(["perf-bpf"], function, "--json")
        ours = our_sites(answer)
        theirs = perf_sites(subject, subject.ask_perf(function, args.answers), instances[function])
        resolved = ("neither", "only perf-bpf", "only perf", "both")[bool(ours) + 2 * bool(theirs)]
        return [(f"function: {resolved}", f"{function} {'' if ours else answer['stderr'].strip()}"),
                *Comparison(subject, function, instances[function], answer['stderr']).differences(ours, theirs)]

    classes = defaultdict(list)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for differences in pool.map(compare, functions):
            for name, example in differences:
                classes[name].append(example)
    for name, examples in sorted(classes.items()):
        print(f"{len(examples):7} {name}")
        for example in examples[:args.examples]:
            print(f"{'':12}{example}")
    return int(any(name.startswith("FAULT") for name in classes))


if __name__ == "__main__":
    sys.exit(main())
