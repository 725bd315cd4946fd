/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARCH_H
#define PERF_BPF_ARCH_ARCH_H

/*
 * Porting perf-bpf to an architecture
 *
 * The headers in this directory are the interface. One subdirectory implements it, and the
 * Makefile's ARCH chooses which: only its sources are built, and it is on the include path, so that
 * "constants.h" below is its own. Nothing else tests for an architecture; tests/scripts/check-arch
 * and `make ARCH=stub` see to that. Start from a copy of stub/, which has all that is required and
 * nothing else, and read x86/ or arm64/ for a complete port. The machine must be 64-bit and
 * little-endian.
 *
 * Required, in util/arch/NAME/:
 *
 *   Makefile.inc  The libraries that it needs, such as a disassembler.
 *   constants.h   Names, ELF machine, register counts. x86/constants.h explains each.
 *   regs.h        Registers by DWARF number, in pt_regs, tracefs and perf; the link register.
 *   abi.h         The calling convention: from the shapes of types to locations.
 *   reloc.h       The kinds of relocation.
 *   insn.h        An instruction's size and control flow, the addresses that it makes, and whether
 *                 a uprobe on it is refused or would harm the target.
 *   writes.h      What an instruction changes, for probes that must move to a neighbouring one.
 *   prologue.h    Where a prologue stores the arguments, for parameters in unoptimised code.
 *   operand.h     The assembler's operands, for USDT arguments.
 *   unwind.h      The unwinder's side, built as BPF and as C. That header has its own list.
 *
 * Required, in include/arch/NAME/, which is installed over the rest of include/:
 *
 *   perf-bpf-arch.h         The macros that libbpf and the system's headers test.
 *   perf-bpf-newer/regs.h   The PT_REGS macros that the oldest supported libbpf lacks.
 *   no-kbuild/asm/ptrace.h  Only if the exported struct pt_regs differs from the kernel's own.
 *
 * Optional. For each of these headers, default/ has a source file of the same name, which is built
 * unless the port has its own:
 *
 *   emulated.h      Moves uprobes to instructions that the kernel emulates, for speed.
 *   jumps.h         Finds ways into code, without which no probe moves; and recognises jump tables,
 *                   without which a switch can pass for a tail call to an unknown function.
 *   hazards.h       Mapping symbols, exclusive loads and stores, and signed return addresses.
 *   landing-pads.h  Finds probes whose emulation would make an indirect call fault.
 *   lead-out.h      Catches a return whose own instruction the kernel refuses to probe.
 *   switches.h      Finds hand-written coroutines, which a return probe can kill.
 *   shadow-stack.h  Needed with emulated.h, if the processor has shadow stacks.
 *   stack.h         Warns of a stack slot that may not have been stored yet.
 *   other-abi.h     Warns of a function with another calling convention.
 *   trap.h          Times traps, for the estimate of what the probes cost.
 *   unwind-gaps.h   Unwind rules for code whose CFI is missing or wrong.
 *   signature.h     The bits in which return addresses are signed.
 *   hwcaps.h        The glibc-hwcaps directories.
 *   syscalls.h      The names for :syscall.
 *   tls.h           The thread pointer, for $errno.
 *   tags.h          Tags in the top bits of pointers.
 *
 * Outside this directory, a port also adds itself to the Makefile's translation of the compiler's
 * target into ARCH, to debian/control and to the guests in tests/guest/. Its libraries go in
 * tests/packages.txt, and in static/ if Debian has no archive of them.
 */

#include "constants.h"

#endif
