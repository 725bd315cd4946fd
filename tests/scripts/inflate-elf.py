#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""usage: inflate-elf.py FILE HOW [ARG...]: makes a sound ELF file claim to be huge, in place."""
import os
import struct
import sys
import zlib
from typing import BinaryIO

SHF_COMPRESSED = 0x800


def read(file: BinaryIO, offset: int, form: str) -> int:
    file.seek(offset)
    return int(struct.unpack(form, file.read(struct.calcsize(form)))[0])


def write(file: BinaryIO, offset: int, form: str, *values: int) -> None:
    file.seek(offset)
    file.write(struct.pack(form, *values))


def header_of(file: BinaryIO, name: str) -> int:
    table = read(file, 40, "<Q")
    names = read(file, table + 64 * read(file, 62, "<H") + 24, "<Q")
    for header in range(table, table + 64 * read(file, 60, "<H"), 64):
        file.seek(names + read(file, header, "<I"))
        if file.read(len(name) + 1) == name.encode() + b"\0":
            return header
    sys.exit(f"there is no section {name}")


def replace(file: BinaryIO, name: str, content: bytes, size: int = 0) -> int:
    """Moves a section to the end of the file. What CONTENT lacks of SIZE is a hole."""
    header, size = header_of(file, name), max(size, len(content))
    start = (file.seek(0, os.SEEK_END) + 7) // 8 * 8
    write(file, header + 24, "<QQ", start, size)
    file.seek(start)
    file.write(content)
    file.truncate(start + size)
    return header


def hole(file: BinaryIO, name: str, megabytes: str) -> None:
    replace(file, name, b"", int(megabytes) << 20)


def packed(file: BinaryIO, name: str, megabytes: str) -> None:
    packer = zlib.compressobj()
    first, other = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "ab")
    size = int(megabytes) << 20
    end = b"\3\0" + struct.pack(">HH", size % 65521, 1)
    stream = struct.pack("<QQQ", 1, size, 1) + first + other * (int(megabytes) - 1) + end
    write(file, replace(file, name, stream) + 8, "<Q", SHF_COMPRESSED)


def endless(file: BinaryIO, name: str) -> None:
    """The section is text without a NUL, up to the end of the file's last page."""
    replace(file, name, b"x" * (8192 - (file.seek(0, os.SEEK_END) + 7) // 8 * 8 % 4096))


def sections(file: BinaryIO, number: str) -> None:
    table = read(file, 40, "<Q")
    write(file, 60, "<H", 0)
    write(file, table + 32, "<Q", int(number))
    file.truncate(table + 64 * int(number))


def names(file: BinaryIO, number: str, length: str) -> None:
    """So many functions, each named by a tail of the same text."""
    replace(file, ".strtab", b"\0" + b"x" * int(length) + b"@V\0")
    symbols = (struct.pack("<IBBHQQ", 1 + n, 0x12, 0, 1, n, 1) for n in range(int(number)))
    replace(file, ".symtab", b"".join(symbols))


def set_entries(file: BinaryIO, entries: bytes) -> None:
    """One unit for all addresses. Entry 2 is a function with children, and 3 one with ranges."""
    replace(file, ".debug_abbrev", bytes.fromhex("011101110112070000 022e010000 032e0055170000 00"))
    unit = struct.pack("<HIBBQQ", 4, 0, 8, 1, 1, 1 << 40) + entries
    replace(file, ".debug_info", struct.pack("<I", len(unit)) + unit)


def nested(file: BinaryIO, depth: str) -> None:
    set_entries(file, b"\2" * int(depth) + b"\0" * int(depth))


def ranges(file: BinaryIO, number: str) -> None:
    """So many functions, which all have the same so many ranges."""
    entry = read(file, 24, "<Q")
    replace(file, ".debug_ranges", struct.pack("<QQ", entry, entry + 1) * int(number) + bytes(16))
    set_entries(file, b"\3\0\0\0\0" * int(number))


def lines(file: BinaryIO, megabytes: str) -> None:
    """Each byte that is added to the first table of lines is a row."""
    header = header_of(file, ".debug_line")
    start = read(file, header + 24, "<Q")
    size = read(file, start, "<I")
    table = file.read(size) + b"\1" * (int(megabytes) << 20)
    replace(file, ".debug_line", struct.pack("<I", len(table)) + table)


with open(sys.argv[1], "r+b") as elf:
    globals()[sys.argv[2]](elf, *sys.argv[3:])
