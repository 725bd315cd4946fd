/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_PPROF_H
#define PERF_BPF_REPORT_PPROF_H

/* The field numbers of pprof's profile.proto that are written or read. */

enum {
	WIRE_VARINT,
	WIRE_64_BITS,
	WIRE_BYTES,
	WIRE_32_BITS = 5
};

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
};

enum {
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT
};
enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL
};
enum {
	LABEL_KEY = 1,
	LABEL_STRING
};
enum {
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME
};

/* The label that holds the task's name, which is not a frame there. */
#define PPROF_COMM_LABEL "comm"

#endif
