/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_ADDRESS_H
#define PERF_BPF_PRINT_ADDRESS_H

/* Network addresses as text. */

#include "base/strbuf.h"

/* DATA is in network order. False, with nothing added, unless SIZE is 4 or 16. */
bool print__ip_address(struct strbuf *out, const void *data, size_t size, bool json);

enum socket_text {
	SOCKET_TEXT_NONE,      /* there are too few bytes */
	SOCKET_TEXT_ADDRESS,   /* "10.0.0.1:80", "[::1]:80", or the name of another family */
	SOCKET_TEXT_PATH,      /* of a Unix socket, not escaped; an abstract name starts with '@' */
	SOCKET_TEXT_OPEN_PATH, /* likewise, but it runs to the end of the bytes, and may go on */
};

/* DATA is the start of a struct sockaddr, and need not be aligned. */
enum socket_text socket_address__describe(const void *data, size_t size, struct strbuf *out);

#endif
