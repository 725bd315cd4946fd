#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace shows every byte of BPF output that has no type'
. "$(dirname "$0")/../lib/test.sh"

EVENTS='struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __type(key, int); __type(value, int); } out SEC(".maps");
#define PUT(data, size) bpf_perf_event_output(ctx, &out, BPF_F_CURRENT_CPU, data, size)'
RING='struct { __uint(type, BPF_MAP_TYPE_RINGBUF); __uint(max_entries, 1 << 20); } out SEC(".maps");
#define PUT(data, size) bpf_ringbuf_output(&out, data, size, 0)'

test_setup 'a program that has a record written for each argument' '
	build_workload w <<-\EOF
	#include <stdio.h>
	__attribute__((noipa)) void put(const char *data, long size) { }
	int main(int argc, char **argv)
	{
		for (int i = 1; i < argc; i++) {
			char data[64];
			int size = 0;

			while (sscanf(argv[i] + 2 * size, "%2hhx", &data[size]) == 1)
				size++;
			put(data, size);
		}
	}
	EOF
'

# Prints records in hexadecimal, made of what text, numbers and their ends are made of.
make_records() {
	python3 - <<-\EOF
	import random
	random.seed(1)
	pieces = [b"HELLO", b"a", b"\0", b"\0", b"\n", b"\1\2", b"\xff", b"\\xff", "é".encode(), b'"']
	print(b"HELLO\0\1\2CD".hex(), b"A\n\0\0".hex())
	for _ in range(400):
	    print(b"".join(random.choices(pieces, k=random.randint(1, 6))).hex())
	EOF
}

# Reads the records back from ./text and ./json. Zeros at the end cannot be told from padding.
read_back() {
	python3 - <<-\EOF
	import ast, json, re
	records = [bytes.fromhex(word).rstrip(b"\0") for word in open("records").read().split()]
	lines, objects = open("text").read().splitlines(), open("json").read().splitlines()
	assert len(records) == len(lines) == len(objects)
	for record, line, each in zip(records, lines, objects):
	    fields = json.loads(each)["fields"]
	    got = bytes.fromhex(fields["bytes"]) if "bytes" in fields else fields["text"].encode()
	    assert got.rstrip(b"\0") == record, (record, each)
	    if match := re.search("bytes=([0-9a-f]*)$", line):
	        assert bytes.fromhex(match[1]).rstrip(b"\0") == record, (record, line)
	    else:
	        text = ast.literal_eval("b" + line.split("out: ")[1].replace("é", r"\xc3\xa9"))
	        assert record == text or (record == text + b"\n" and len(text) > 3), (record, line)
	EOF
}

for map in EVENTS RING; do
	test_expect_success "records of any content can be read back, from $map" '
		build_bpf any <<-EOF &&
		${!map}
		SEC("exec=./w;put data size") int put(void *ctx, int err, void *data, unsigned long size)
		{
			char copy[64];

			if (size <= sizeof(copy) && !bpf_probe_read_user(copy, sizeof(copy), data))
				PUT(copy, size);
			return 0;
		}
		EOF
		make_records >records &&
		taskset -c 0 perf-bpf trace -e any.o -- ./w $(cat records) >text &&
		taskset -c 0 perf-bpf trace --json -e any.o -- ./w $(cat records) >json &&
		read_back
	'
done

test_expect_success 'what an earlier record left in the padding is not taken for data' '
	build_workload many <<-\EOF &&
	__attribute__((noipa)) void put(void) { }
	int main(void) { for (int i = 0; i < 20000; i++) put(); }
	EOF
	build_bpf short <<-EOF &&
	$EVENTS
	SEC("exec=./many;put") int put(void *ctx)
	{
		char text[] = "hello", other[] = "a longer record";

		PUT(text, sizeof(text)), PUT(other, sizeof(other));
		return 0;
	}
	EOF
	perf-bpf trace -m 16 -e short.o -- ./many >out &&
	expect_eq "$(sed "s/.*out: //" out | sort -u | paste -sd ,)" "\"a longer record\",\"hello\""
'

test_expect_success 'bytes past the end of a declared struct are shown too' '
	build_bpf longer <<-EOF &&
	$RING
	struct event { long n; char rest[]; } *unused;
	SEC("exec=./w;put") int put(void *ctx) { char data[11] = "\7\0\0\0\0\0\0\0abc"; PUT(data, 11); return 0; }
	EOF
	perf-bpf trace -e longer.o -- ./w 00 >out &&
	expect_grep "n=7 .*__bytes=0700000000000000616263" out
'

test_done
