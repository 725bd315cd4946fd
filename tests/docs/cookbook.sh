#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the cookbook: recipes with user probes'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

test_expect_success 'every recipe has a test' '
	sed -n "s/^\[\[\(.*\)\]\]$/\1/p" "$SOURCE_DIR"/Documentation/cookbook*.adoc | sort >page &&
	grep -ohP "^\t(run_)?recipe \K\w+" "$SOURCE_DIR"/tests/{,guest/}docs/cookbook.sh | sort >tested &&
	test -s page &&
	test_cmp page tested
'

test_expect_success 'the slow statement is named, and no other' '
	recipe sql &&
	expect_eq "$(event_fields | sed "s/ duration=[^|]*//")" "sql=\"$(tail -n 1 report.sql)\""
'

test_expect_success 'the large allocations of xz have a whole stack' '
	extract_recipe sql &&
	recipe allocations &&
	expect_eq "$(grep "in total" out)" "80228779 in total, 100.00%, in xz" &&
	expect_eq "$(grep -v + out | tail -n +2 | xargs)" \
		"malloc lzma_stream_encoder __libc_start_call_main __libc_start_main" &&
	expect_grep " 2 kept, " stderr
'

test_expect_success 'the histogram has each fdatasync() that strace sees' '
	recipe commits &&
	expect_grep "^  count 12, " out &&
	expect_eq "$(awk -F "[)|]" "{ n += \$2 } END { print n }" out)" 12 &&
	rm new.db &&
	sed -n "s/^ *-- /strace -o calls -e fdatasync /p" commits.sh | bash &&
	expect_eq "$(grep -c ^fdatasync calls)" 12
'

test_expect_success 'the one long wait for a lock is in the main thread' '
	recipe locks &&
	expect_eq "$(grep -c "lock=0x[0-9a-f]* duration=" out)" 1 &&
	expect_grep "^	Py_BytesMain+" out &&
	expect_grep " 1 whole, 0 cut" stderr
'

test_expect_success 'a marker names the modules that were not found' '
	recipe imports &&
	expect_eq "$(event_fields)" "arg1=\"_winapi\" arg2=0|arg1=\"winreg\" arg2=0"
'

test_expect_success 'the variables that ls reads are counted' '
	recipe environment &&
	expect_eq "$(table_rows)" \
		"12 LC_ALL|2 BLOCK_SIZE|2 POSIXLY_CORRECT|1 BLOCKSIZE|1 LOCPATH|1 LS_BLOCK_SIZE|1 QUOTING_STYLE|1 TZ"
'

# How often the shell asks for the number of columns depends on its version.
test_expect_success 'functions are ranked' '
	build_workload spy.so -shared -fPIC -D_GNU_SOURCE <<-\EOF &&
	#include <dlfcn.h>
	#include <unistd.h>
	int sqlite3_column_count(void *statement)
	{
		write(2, "\n", 1);
		return ((int (*)(void *))dlsym(RTLD_NEXT, __func__))(statement);
	}
	EOF
	LD_PRELOAD=$PWD/spy.so sqlite3 :memory: ".once rows" "select value, -value from generate_series(1, 1000)" 2>asked &&
	rest=$(printf "%s\n" "$(wc -l <asked) count" "2 name" | sort -snr | paste -sd "|") &&
	recipe calls &&
	expect_eq "$(table_rows | sed s/sqlite3_column_//g)" "2000 text|2000 type|$rest"
'

test_done
