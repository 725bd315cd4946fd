/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_SAMPLE_H
#define PERF_BPF_EVENT_SAMPLE_H

/* Records, taken apart and put together. Every event here has PERF_SAMPLE_IDENTIFIER. */

#include <linux/perf_event.h>

#include "base/strbuf.h"
#include "event/clock-converter.h"

/* The size field of a record has 16 bits, and records are aligned. */
#define RECORD_MAX_SIZE 65528U

/* What the event does not sample is zero. The pointers lead into the record. */
struct sample {
	u16 misc;
	u64 id, ip;
	u32 pid, tid;
	u64 time_ns, addr;
	u32 cpu;
	u64 period;
	u64 nr_chain;
	const u64 *chain;
	u32 raw_size;
	const void *raw;
	u64 nr_branches;
	const struct perf_branch_entry *branches;
	u64 regs_abi;
	const u64 *regs;             /* one for each bit of sample_regs_user */
	u64 stack_size, stack_valid; /* the user stack's copy: its room, and the bytes that count */
	const void *stack;
	u64 data_source;
	/* One for each bit of sample_regs_intr; or NULL. A sample that is built does not have them.
	 */
	const u64 *event_regs;
};

/* False if the record is too short for what ATTR says. */
bool sample__parse(struct sample *sample, const struct perf_event_header *record,
		   const struct perf_event_attr *attr);
/* Appends a sample record with the fields of ATTR. False, with nothing added, if it is too big. */
bool sample__build(const struct sample *sample, const struct perf_event_attr *attr,
		   struct strbuf *out);
/* The user register with the DWARF number REG. False if the sample does not have it. */
bool sample__user_reg(const struct sample *sample, const struct perf_event_attr *attr,
		      unsigned int reg, u64 *value);
/*
 * perf cannot unwind past a signed return address. This clears those BITS in the link register and
 * in the copy of the stack, both of which then point into the empty buffer OUT.
 */
void sample__strip_signatures(struct sample *sample, const struct perf_event_attr *attr, u64 bits,
			      struct strbuf *out);

/* Starts a record in the empty buffer OUT; the caller appends its body. */
void record__begin(struct strbuf *out, u32 type, u16 misc);
/* Ends a record of the kernel's kind with the task, time, CPU and id of WHO. */
void record__end(struct strbuf *out, const struct perf_event_attr *attr, const struct sample *who);
/* The reverse: reads that ending of a record that is not a sample, and returns its size. */
size_t record__parse_ending(struct sample *who, const struct perf_event_header *record,
			    const struct perf_event_attr *attr);

/* Of a sample or of any other record of the kernel's; 0 if ATTR asks for no time. */
u64 record__time_ns(const struct perf_event_header *record, const struct perf_event_attr *attr);
/* Converts every time in the record, but for the 0 of one that was made up. */
void record__convert_times(struct perf_event_header *record, const struct perf_event_attr *attr,
			   struct clock_converter *converter);

/* Where a record of the kernel's holds its event's id: first in a sample, last in all others. */
static inline size_t record__id_offset(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE ? sizeof(*record) : record->size - sizeof(u64);
}

static inline u64 record__id(const struct perf_event_header *record)
{
	return ((const u64 *)record)[record__id_offset(record) / sizeof(u64)];
}

struct mmap_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, len, file_off;
	char path[];
};

struct mmap2_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, len, file_off;
	u32 major, minor;
	u64 inode, inode_generation;
	u32 prot, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	u32 pid, tid;
	char comm[];
};

/* An exit has the same fields. */
struct fork_record {
	struct perf_event_header header;
	u32 pid, ppid, tid, ptid;
	u64 time_ns;
};

struct lost_record {
	struct perf_event_header header;
	u64 id, lost;
};

struct throttle_record {
	struct perf_event_header header;
	u64 time_ns, id, stream_id;
};

#endif
