/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_GATE_H
#define PERF_BPF_LOADER_SHARED_GATE_H

/*
 * The gate is one word of shared memory that every prologue reads before it runs its program.
 *
 * A program runs from the moment it is attached, but the kernel makes samples only while the perf
 * events are enabled, and those are switched one descriptor at a time. If programs simply ran
 * throughout, a hit could be counted while its event was still disabled, and would look lost. If
 * they did nothing until then, an enabled event would record hits that no filter had seen.
 *
 * So there is a state in between, GATE_MUTE, in which the prologue counts nothing and tells the
 * kernel to drop the target's hits. Events are switched only in that state, and one store then
 * starts or stops all the counting and recording at once:
 *
 *   start    GATE_MUTE, enable the events, GATE_ON
 *   stop     GATE_MUTE, wait GATE_SETTLE_US, disable the events, GATE_OFF
 *
 * A command's events are enabled by its exec, at a time that user space does not know. For that
 * the gate is set to GATE_ON_AT_EXEC, which mutes too, and bpf_skel/scope.bpf.c opens it from
 * within the exec.
 *
 * GATE_OFF differs from GATE_MUTE only on a tracepoint, where dropping a hit can hide it from
 * other tools. A hook that is detached early has a gate of its own: see struct counters.
 */
enum gate {
	GATE_OFF,  /* no program runs, and other users of a tracepoint see every hit */
	GATE_MUTE, /* no program runs, and the target's hits are dropped */
	GATE_ON_AT_EXEC,
	GATE_ON,
};

/* How long a hit that has just passed the gate may take to become a sample. */
#define GATE_SETTLE_US 1000

#endif
