/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SHARED_GATE_H
#define PERF_BPF_LOADER_SHARED_GATE_H

/*
 * Programs are attached for longer than their events are enabled. The gate keeps the two in step,
 * so that no hit is recorded unfiltered, or counted and not recorded:
 *
 *   start    GATE_MUTE, enable the events, GATE_ON
 *            or, where the command's exec enables them: GATE_ON_AT_EXEC, start the command
 *   stop     GATE_MUTE, disable the events, GATE_OFF
 */
enum gate {
	GATE_OFF,  /* no program runs, and other users of a tracepoint see every hit */
	GATE_MUTE, /* no program runs, and the target's hits are dropped */
	GATE_ON_AT_EXEC,
	GATE_ON,
};

/* At a stop, for a hit that a program has just passed to become a sample. */
#define GATE_SETTLE_US 1000

#endif
