# SPDX-License-Identifier: GPL-2.0-only
# Takes lines of: case, tool, unit, figure, what to take off it, and kB of memory.
BEGIN {
	FS = "\t"
	nr_peers = split("perf 6.1,perf 6.12,bpftrace 0.23", peers, ",")
	for (i in peers)
		known[peers[i]]
}

$2 == "perf-bpf" {
	cases[++nr_cases] = $1
	unit[$1] = $3
	mb[$1] = $6 / 1024
}

$2 != "perf-bpf" && !($2 in known) {
	known[$2]
	peers[++nr_peers] = $2
}

{ figure[$1, $2] = $4 - $5 }

END {
	printf "%-46s %11s %5s", "Case", "perf-bpf", "MB"
	for (i = 1; i <= nr_peers; i++)
		printf " %14s", peers[i]
	print ""
	for (row = 1; row <= nr_cases; row++) {
		name = cases[row]
		ours = figure[name, "perf-bpf"]
		printf "%-46s %8." (unit[name] == "us" ? 2 : 0) "f %s %5.0f", name, ours, unit[name], mb[name]
		for (i = 1; i <= nr_peers; i++) {
			theirs = figure[name, peers[i]]
			printf " %14s", (theirs > 0 ? sprintf("%.2f", ours / theirs) : "-")
		}
		print ""
	}
}
