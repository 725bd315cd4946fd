// SPDX-License-Identifier: GPL-2.0-only
/* A program for big-requests.bpf.c to observe. Of its 1,000 requests, 30 are big and on port 443.
 */
#include <stdio.h>

struct connection {
	unsigned short port;
	long bytes;
};

struct request {
	struct connection *conn;
	const char *path;
	long len;
};

static __attribute__((noinline)) void handle(struct request *r)
{
	r->conn->bytes += r->len;
}

int main(void)
{
	struct connection plain = { .port = 80 }, secure = { .port = 443 };

	for (int i = 0; i < 1000; i++) {
		int is_upload = i % 100 < 6;

		handle(&(struct request){ .conn = i % 2 ? &secure : &plain,
					  .path = is_upload ? "/upload" : "/",
					  .len = is_upload ? 65536 + i : 200 });
	}
	printf("%ld bytes\n", plain.bytes + secure.bytes);
	return 0;
}
