/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_CONTROL_H
#define PERF_BPF_RUN_CONTROL_H

/* perf's --control: one command a line, each answered on a second channel. */

#include "base/error.h"
#include "base/strbuf.h"

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_EVLIST,
};

struct control {
	int fd, ack_fd; /* or -1 */
	struct strbuf input;
};

#define CONTROL_INIT ((struct control){ .fd = -1, .ack_fd = -1 })

/* SPEC is "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
struct error *control__open(struct control *control, const char *spec);
void control__release(struct control *control);
/* Call it when fd is readable. At the end of the input it closes fd. */
void control__read(struct control *control);
/* The next command that has been read, which the caller acknowledges once it is carried out. */
enum control_command control__next(struct control *control);
void control__acknowledge(const struct control *control);

#endif
