#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the name of a file means the copies that the target runs'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/pages.sh"

# chosen NUMBER COMMAND...: the real linker runs that version of libf, and its ten calls are counted.
chosen() {
	count --probe "exec=libf;f" -- "${@:2}" &&
		expect_results $(($1 + 9)) &&
		expect_hits 10
}

test_setup '
	write_caller &&
	gcc -O2 -c caller.c &&
	for n in 1 2 3; do build_library v$n/libf.so.1 $n || return 1; done &&
	mkdir bin &&
	gcc -o bin/plain caller.o v1/libf.so.1 &&
	gcc -o bin/runpath caller.o v1/libf.so.1 -Wl,--enable-new-dtags,-rpath,\$ORIGIN/../v1 &&
	gcc -o bin/rpath caller.o v1/libf.so.1 -Wl,--disable-new-dtags,-rpath,\${ORIGIN}/../v1
'

test_expect_success 'a library of its own is probed in place of the system one' '
	mkdir own &&
	cp -L /usr/lib/$MULTIARCH/libz.so.1 own &&
	build_workload z own/libz.so.1 -Wl,-rpath,"$PWD/own" <<-\EOF &&
	const char *zlibVersion(void);
	int main(void) { zlibVersion(); }
	EOF
	count --probe "exec=libz;f=zlibVersion" -- ./z &&
	expect_hits 1 &&
	expect_summary f sites=1
'

test_expect_success 'RPATH comes before LD_LIBRARY_PATH, and RUNPATH after it' '
	chosen 1 bin/runpath &&
	LD_LIBRARY_PATH=v2 chosen 2 bin/runpath &&
	LD_LIBRARY_PATH=v2 chosen 1 bin/rpath &&
	LD_PRELOAD=v3/libf.so.1 chosen 3 bin/rpath
'

test_expect_success '$ORIGIN is where the program really is' '
	ln -s bin/runpath link &&
	chosen 1 ./link
'

test_expect_success 'a library that another library needs is found by the rules for that one' '
	mkdir mid && cp v3/libf.so.1 mid &&
	gcc -shared -fPIC -Dmain=run -o mid/libmid.so caller.c v1/libf.so.1 -Wl,-rpath,\$ORIGIN/../v2 &&
	build_workload indirect mid/libmid.so -Wl,-rpath,"$PWD/mid" <<<"int run(int); int main(void) { run(1); }" &&
	chosen 2 ./indirect
'

only_on x86 test_expect_success 'a build for this CPU under glibc-hwcaps comes first' '
	build_library caps/libf.so.1 4 &&
	build_library caps/glibc-hwcaps/x86-64-v2/libf.so.1 5 &&
	LD_LIBRARY_PATH=caps chosen 5 bin/plain
'

test_expect_success 'the program may be behind env, timeout, a shell or a script' '
	chosen 2 env LD_LIBRARY_PATH=v2 bin/plain &&
	chosen 1 env PATH=bin runpath &&
	chosen 1 timeout 100 bin/runpath &&
	chosen 3 sh -c "LD_LIBRARY_PATH=v3 bin/plain | cat" &&
	printf "#!/bin/sh\nexec bin/runpath\n" >script &&
	chmod +x script &&
	chosen 1 ./script
'

test_expect_success "musl's linker has its own order, and is its own C library" '
	WORKLOAD_CC=musl-gcc build_library m1/libf.so.1 6 &&
	WORKLOAD_CC=musl-gcc build_library m2/libf.so.1 7 &&
	musl-gcc -O2 -o musl caller.c m1/libf.so.1 -Wl,--disable-new-dtags,-rpath,"$PWD/m1" &&
	chosen 6 ./musl &&
	LD_LIBRARY_PATH=m2 chosen 7 ./musl &&
	count --probe "exec=libc;f=alarm" -- ./musl &&
	expect_hits 1
'

test_expect_success '-p probes each version that its processes map, by name or by path' '
	mkdir live &&
	for name in libf live/libf.so.1; do
		for n in 1 2 3; do
			cp v$n/libf.so.1 new && mv new live/libf.so.1 &&
			start_waiting env LD_LIBRARY_PATH="$PWD/live" bin/plain || return 1
		done &&
		count_waiting -p $pids --probe "exec=$name;f%return x \$retval" --filter "x == 9" --by retval &&
		expect_summary f__return sites=3 hits=30 kept=3 failed_reads=0 &&
		expect_eq "$(awk "\$1 == 1 { print \$2 }" stdout | sort | xargs)" "10 11 12" &&
		expect_no_grep ^warning stderr || return 1
	done
'

# version NAME <C: NAME/libf.so.1, and a caller that waits.
version() {
	mkdir "$1" && gcc -O2 -g -shared -fPIC -Wl,-soname,libf.so.1 -o "$1/libf.so.1" -xc - &&
		start_waiting env LD_LIBRARY_PATH="$1" bin/plain
}

test_expect_success 'a probe moves by the code of its own version' '
	short=$(per_arch "mov %rdi, %rax; push %rbx; pop %rbx" "mov x1, x0") &&
	long=$(per_arch "movabs \$5000000000, %rax; push %rbx; pop %rbx" \
		"mov x0, 0xf200; movk x0, 0x2a05, lsl 16; movk x0, 1, lsl 32") &&
	version short <<<"asm(\".globl f; .type f, @function; f: $short; ret\");" &&
	version long <<<"asm(\".globl f; .type f, @function; f: $long; ret\");" &&
	perf-bpf record --dry-run -p $pids --probe "exec=libf;f" >plan &&
	expect_eq "$(grep -oE "(short|long)/libf|moved [0-9]+" plan | xargs -n 3 | sort | xargs)" \
		"long/libf moved $(per_arch 10 12) short/libf moved $(per_arch 3 4)" &&
	count_waiting -p $pids --probe "exec=libf;f" && expect_hits 20 &&
	expect_eq "$(sort results | xargs)" "5000000000 9"
'

test_expect_success 'CO-RE refuses versions that disagree on a member, and runs where they agree' '
	code="volatile struct state state = { .id = 7 }; long f(long x) { return state.id + x; }" &&
	version front <<<"struct state { long both, id, size; }; $code" &&
	version back <<<"struct state { long both, size, id, extra; }; $code" &&
	for member in both id extra; do
		build_bpf $member -g <<-EOF || return 1
		struct state { long $member; } __attribute__((preserve_access_index));
		SEC("exec=libf;f") int f(void *ctx) { return !__builtin_preserve_field_info(((struct state *)0)->$member, 0); }
		EOF
	done &&
	expect_error "several versions of '\''libf'\'', which disagree" perf-bpf record -p $pids -e id.o &&
	expect_error "several versions" perf-bpf record -p $pids -e extra.o &&
	count_waiting -p $pids --probe "exec=libf;g=f" -e both.o && expect_summary f kept=20
'

test_expect_success 'a version that lacks the function is named, and the others are probed' '
	build_library more/libf.so.1 8 -Wl,--defsym,extra=f &&
	start_waiting env LD_LIBRARY_PATH=v1 bin/plain &&
	old=$waiting &&
	start_waiting env LD_LIBRARY_PATH=more bin/plain &&
	count_waiting -p $pids --probe "exec=libf;f=extra" &&
	expect_summary f hits=10 &&
	expect_grep "^warning: .*process $old uses is not probed" stderr
'

test_setup 'a program that has f() itself' '
	gcc -O2 -o whole caller.o -xc - <<<"long f(long x) { return x; }"
'

test_expect_success 'paths through /proc/PID work with -p, for a process with mounts of its own' '
	mkdir private &&
	for path in exe "root$PWD/private/w" cwd/private/w; do
		start_waiting unshare -m sh -c "mount -t tmpfs none private && cp whole private/w && exec private/w \$0" &&
		perf-bpf probe -p $pids -x /proc/$pids/$path -D f >definition &&
		expect_grep "^p:probe_w/f " definition &&
		count_waiting -p $pids --probe "exec=/proc/$pids/$path;f" &&
		expect_hits 10 || return 1
	done
'

test_expect_success '/proc/PID/exe is the running program after it has been deleted' '
	cp whole gone &&
	start_waiting ./gone &&
	rm gone &&
	count_waiting -p $pids --probe "exec=/proc/$pids/exe;f" &&
	expect_hits 10 &&
	expect_no_probes
'

test_done
