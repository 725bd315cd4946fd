/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_FORMAT_H
#define PERF_BPF_DATA_FORMAT_H

/* The layout of perf.data, in its two forms. Everything is in the host's byte order. */

#include <linux/perf_event.h>

#include "base/compiler.h"

#define DATA_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */
/* The part of the attributes that is stored: what every perf since 5.13 knows. */
#define DATA_ATTR_SIZE PERF_ATTR_SIZE_VER7
#define DATA_STRING_ALIGN 64
/* A longer build ID is cut to this. */
#define DATA_BUILD_ID_SIZE 20

/* A stream: this header, then nothing but records. The first ones describe the events. */
struct stream_header {
	u64 magic, size;
};

struct data_section {
	u64 offset, size;
};

/* A file: the records are one section, followed by a table with a section for each feature. */
struct file_header {
	u64 magic, size;
	u64 attr_size; /* of one event's attributes and the section that holds its ids */
	struct data_section attrs, records, unused;
	u64 features[4]; /* a bit for each */
};

/* The records that perf adds to the kernel's. */
enum {
	DATA_RECORD_ATTR = 64,
	DATA_RECORD_TRACING_DATA = 66,
	DATA_RECORD_FINISHED_ROUND = 68,
	DATA_RECORD_EVENT_UPDATE = 78,
	DATA_RECORD_FEATURE = 80,
	DATA_RECORD_COMPRESSED = 81,
};

#define EVENT_UPDATE_NAME 2

enum data_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_CLOCKID = 23,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	NR_FEATURES = 32,
};

/* Each event has one id in a file. Readers take 0 for "no event". */
static inline u64 data__event_id(size_t index)
{
	return index + 1;
}

#endif
