#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the counts are independent, so a fault in any of them shows'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/faults.sh"

# Each fault is real: the victim runs ./damage, which empties a map of the run that started it.
test_setup '
	prepare &&
	cat >damage <<-\EOF &&
	#!/bin/bash
	# usage: damage RUN-PID MAP-NAME
	for id in $(awk "/^map_id/ { print \$2 }" /proc/$1/fdinfo/* | sort -u); do
		map=$(bpftool -j map show id $id)
		[[ $(jq -r .name <<<"$map") == $2 ]] || continue
		if [[ $map == *perf_event_array* ]]; then
			for ((cpu = 0; cpu < $(jq .max_entries <<<"$map"); cpu++)); do
				bpftool map delete id $id key $((cpu % 256)) $((cpu / 256)) 0 0
			done
			continue
		fi
		bpftool -j map dump id $id | jq -r ".[].key | \"map delete id $id key \" + join(\" \")" |
			bpftool batch file - >/dev/null
	done
	EOF
	chmod +x damage
'

# damaged_run KIND MAP-NAME STEP...: the victim takes the steps after the damage.
damaged_run() {
	enter "$1" && choose_run "$1" "${BEFORE:-calls=$CALLS}" \
		"run=../damage \$(ps -o ppid= \$PPID) $2" "${@:3}" &&
		attempt -- "${run[@]}" && expect_eq "$status" "$success"
}

# expect_complaint TEXT WANT: check-counts.awk fails, and says that.
expect_complaint() {
	! expect_result "$2" 2>complaints && expect_grep "$1" complaints
}

test_expect_success 'without damage, the same runs balance' '
	for kind in record table profile; do
		damaged_run $kind no_such_map && expect_whole &&
		expect_no_grep "add up" err || return 1
	done
'

test_expect_success 'rows that vanish from a table are not taken for filtered hits' '
	damaged_run table perf_bpf_table &&
	expect_summary hit hits=40 kept=0 filtered=20 lost=0 &&
	expect_grep "^warning: .*do not add up: there were 40 hits, but 20 were kept" err &&
	expect_complaint "hit: the counts do not add up" whole
'

test_expect_success 'samples that vanish are lost, but no buffer has reported them' '
	BEFORE=pause=0 damaged_run record perf_bpf_output calls=$CALLS &&
	expect_summary back__return hits=40 kept=0 filtered=20 lost=20 lost_reported=0 &&
	expect_grep "^warning: .*back__return: the kernel made no sample of 20 hits" err &&
	expect_complaint "back__return: 20 lost, but 0 losses were reported" lossy
'

test_expect_success 'counts that vanish from a profile show in both of its sums' '
	damaged_run profile "*_counts" &&
	expect_grep "^warning: the counts do not add up: .* samples were taken" err &&
	expect_grep "^warning: the counts do not add up: .* stacks were whole or cut" err &&
	expect_complaint "^the counts do not add up" whole &&
	expect_grep "^the whole and the truncated stacks are not" complaints
'

test_expect_success 'a hit whose program has not ended is neither kept nor filtered' '
	build_workload stuck -pthread <<-\EOF &&
	#include <fcntl.h>
	#include <linux/userfaultfd.h>
	#include <poll.h>
	#include <sys/ioctl.h>
	#include <sys/mman.h>
	#include <sys/syscall.h>
	#include <pthread.h>
	#include <unistd.h>
	__attribute__((noipa)) void *f(void *text) { return text + 1; }
	int main(void)
	{
		struct pollfd faults = { syscall(SYS_userfaultfd, O_NONBLOCK), POLLIN };
		char *page = mmap(0, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		struct uffdio_register range = { { (long)page, getpagesize() }, UFFDIO_REGISTER_MODE_MISSING };
		pthread_t thread;

		while (access("go", F_OK)) usleep(1000);
		f("a");
		ioctl(faults.fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API });
		if (ioctl(faults.fd, UFFDIO_REGISTER, &range)) return 1;
		pthread_create(&thread, 0, f, page);
		poll(&faults, 1, -1);
		creat("waiting", 0600);
		while (access("summary.json", F_OK) || lseek(open("summary.json", O_RDONLY), 0, SEEK_END) <= 0)
			usleep(50000);
	}
	EOF
	build_bpf reader <<-\EOF &&
	#include <bpf/bpf_tracing.h>
	SEC("uprobe.s/./stuck:f") int reader(struct pt_regs *ctx)
	{
		char first;

		return !bpf_copy_from_user(&first, 1, (void *)PT_REGS_PARM1(ctx));
	}
	EOF
	{ ./stuck & } && test_when_finished "kill $! 2>/dev/null; :" &&
	perf-bpf record -e reader.o --summary summary.json -p $! -- \
		sh -c "touch go; until [ -e waiting ]; do sleep 0.01; done" 2>stderr &&
	expect_summary f hits=2 kept=1 filtered=0 lost=0 &&
	expect_grep "^warning: .*there were 2 hits, but 1 were kept, filtered or lost" stderr
'

test_done
