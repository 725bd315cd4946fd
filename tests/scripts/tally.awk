# SPDX-License-Identifier: GPL-2.0-only
#
# Judges the TAP output of one test program. Prints a line about it, and what went wrong, and
# appends "PASSED FAILED SKIPPED" to the file `counts`. Takes name, status, seconds and strict.

function fail(text)
{
	failed++
	report = report "    " text "\n"
}

function skip(text)
{
	if (strict && text !~ /\(missing (HW_[A-Z_]+,?)+( of [^)]*)?\)$/)
		return fail(text ": only absent hardware may be skipped in CI")
	skipped++
	report = report "    " text "\n"
}

/^not ok / { seen++; fail($0); quoting = 1; next }
/^ok [0-9]+ # skip/ { seen++; skip($0); quoting = 0; next }
/^ok / { seen++; passed++; quoting = 0; next }
/^1\.\.[0-9]+/ {
	plan = substr($1, 4)
	if (/# SKIP/)
		skip($0)
	else if (plan + 0 == 0)
		fail("it has no tests")
	next
}
/^# (passed all|failed [0-9]+ among) / { next }
/^# note: / { report = report "    " substr($0, 9) "\n"; next }
quoting || !/^(#|$)/ { report = report "    " $0 "\n" }

END {
	if (status == 124)
		fail("it timed out after " seen + 0 " tests")
	else if (plan == "")
		fail("it ended without a plan after " seen + 0 " tests, with status " status)
	else if (plan + 0 != seen)
		fail("it planned " plan " tests and ran " seen + 0)
	else if (status != 0 && !failed)
		fail("it ended with status " status)
	printf "%-4s %-48s %4d ok %4d s\n%s", failed ? "FAIL" : "ok", name, passed, seconds, report
	print passed + 0, failed + 0, skipped + 0 >>counts
}
