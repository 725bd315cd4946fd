# SPDX-License-Identifier: GPL-2.0-only
# Compares a run's summary and samples with the calls that the victim made. See expect_result in
# tests/lib/faults.sh. Each number in a sum is counted in a different place: see
# util/loader/shared/hit-totals.h.

function check(holds, text)
{
	if (!holds) {
		print text
		failed = 1
	}
}

function check_event(event,    hits, kept, filtered, lost)
{
	hits = counts[event, "hits"]
	kept = counts[event, "kept"]
	filtered = counts[event, "filtered"]
	lost = counts[event, "lost"]
	check(hits == kept + filtered + lost, event ": the counts do not add up")
	check(!exact || want == "gap" || lost == counts[event, "lost_reported"],
	      event ": " lost " lost, but " counts[event, "lost_reported"] " losses were reported")
	check(kept == samples[event] + 0, event ": " kept " kept, but " samples[event] + 0 " samples")
	check(filtered == int((hits + 1) / 2), event ": " filtered " of " hits " filtered")
	check(exact ? hits == calls * rounds : hits <= calls * rounds, event ": " hits " hits")
	check(!kept || highest[event] < hits, event ": call " highest[event] " among " hits " hits")
	check(want != "whole" || !lost, event ": " lost " lost")
	all_lost += lost
}

function check_profile()
{
	all_lost = counts["", "lost"]
	check(counts["", "samples"] == counts["", "counted"] + all_lost, "the counts do not add up")
	check(counts["", "whole"] + counts["", "truncated"] == counts["", "counted"],
	      "the whole and the truncated stacks are not those that were counted")
	check(counts["", "counted"] == total + 0, counts["", "counted"] " counted, but " total " in stacks")
	# A stack that the summary calls cut may lack the name.
	check(!exact || touches + counts["", "samples"] - counts["", "whole"] >= calls * rounds,
	      touches + 0 " samples are in touch()")
	check(want != "whole" || !all_lost, all_lost " lost")
}

FILENAME == ARGV[1] {
	has_summary = has_summary || $0 == "}"
	gsub(/[",:]|perf_bpf_probe/, " ")
	if ($1 == "name")
		events[++nr_seen] = event = $2
	else
		counts[event, $1] = $2 + 0
	next
}

kind == "profile" {
	total += $NF
	# The kernel has faults of its own below it, on the thread's rseq area.
	if (/;touch [0-9]+$/)
		touches += $NF
	next
}

{
	check(NF == 2 && $2 % 2 == 1 && $2 < calls, "a sample is wrong: " $0)
	check(++times[$0] <= rounds, "a sample is repeated: " $0)
	samples[$1]++
	total++
	if ($2 > highest[$1])
		highest[$1] = $2 + 0
}

END {
	exact = want == "whole" || want == "lossy" || want == "gap"
	check(touches <= calls * rounds, touches " samples are in touch()")
	if (!has_summary) {
		check(want == "killed" || (want == "cut" && !total), "there is no summary")
	} else if (kind == "profile") {
		check_profile()
	} else {
		check(nr_seen == nr_events, "the summary has " nr_seen " events")
		for (i = 1; i <= nr_seen; i++)
			check_event(events[i])
	}
	check(!exact || want == "whole" || all_lost, "nothing was lost")
	exit failed
}
