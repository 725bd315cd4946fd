# SPDX-License-Identifier: GPL-2.0-only
"""For each tool: the terms that do what its own loader does on Linux 6.12, and what it must count."""
from typing import NamedTuple

N = 7  # how often act.c repeats its action


class Tool(NamedTuple):
    terms: str = ""
    action: str = "call"
    # The name of a buffer, whose records are counted; or a map or variable, and the path to the
    # numbers in it that are added up. "MAP=K" is only the entry with that key.
    measure: str = ""
    # A number, or the event whose hits it must equal. None if no action has an exact count.
    expected: int | str | None = None


def attach(**places: str) -> str:
    return ",".join(f'prog:{name}.attach="{place}"' for name, place in places.items())


RAW_OFF = 'prog:"raw_tp/*"=off'
FENTRY_OFF = 'prog:"fe[nx]*/*"=off'
ON_TMPFS = "prog:*=off,prog:file_write_e*=on,prog:file_write_e*.attach=shmem_file_write_iter"
BLOCK = "scope=all,prog:*blk_account_io_start=off"

TOOLS = {
    "bashreadline": Tool(attach(printret="./act:work"), "call", "events", N),
    "bindsnoop": Tool("", "tcp", "events", N),
    "biolatency": Tool(f"scope=all,{RAW_OFF}", "disk", "hists.slots", N),
    "biopattern": Tool("scope=all", "disk", "counters.random", N - 1),
    "biosnoop": Tool(BLOCK, "disk", "events", N),
    "biostacks": Tool(f"{BLOCK},prog:blk_account_io_done=off", "disk", "hists.slots", N),
    "biotop": Tool(f"{BLOCK},prog:*blk_account_io_done=off", "disk", "counts.io", N),
    "bitesize": Tool("scope=all", "disk", "hists.slots", N),
    "cachestat": Tool(f"{FENTRY_OFF},prog:*_dirtied=off,prog:*_dirty_page=off"),
    "capable": Tool("", "privilege", "events", "cap_capable"),
    "cpudist": Tool(f"{RAW_OFF},map:start.max_entries=1024,map:hists.max_entries=1"),
    "cpufreq": Tool(),
    "drsnoop": Tool(RAW_OFF),
    "execsnoop": Tool("", "child", "events", N),
    "exitsnoop": Tool("", "child", "events", N + 1),
    "filelife": Tool("", "file", "events", N),
    "filetop": Tool("", "file", "entries.write_bytes", 10 * N),
    "fsdist": Tool(ON_TMPFS, "file", "hists.slots", N),
    "fsslower": Tool(ON_TMPFS, "file", "events", N),
    "funclatency": Tool(f"{FENTRY_OFF},prog:*probe.attach=vfs_write", "file", "hist", N),
    "futexctn": Tool("", "futex", "hists.contended", N),
    "gethostlatency": Tool('prog:*.attach="./act:work"', "call", "events", N),
    "hardirqs": Tool(RAW_OFF),
    "javagc": Tool("prog:*_pool_*=off," + attach(handle_gc_start="./act:act:begin",
                                                 handle_gc_end="./act:act:end"),
                   "call", "perf_map", N),
    "klockstat": Tool(FENTRY_OFF),
    "ksnoop": Tool("prog:*.attach=vfs_write"),
    "llcstat": Tool("prog:on_cache_ref=off"),
    "mdflush": Tool(FENTRY_OFF),
    "memleak": Tool('prog:*=off,prog:malloc_*=on,prog:free_enter=on,prog:malloc_*.attach="./act:malloc",'
                    + attach(free_enter="./act:free") + ",var:min_size=1234,var:max_size=1234",
                    "allocate", "allocs.size", 1234 * N),
    "mountsnoop": Tool("", "mounts", "events", 2 * N),
    "numamove": Tool(f"{FENTRY_OFF},prog:*_page*=off"),
    "offcputime": Tool(),
    "oomkill": Tool(),
    "opensnoop": Tool("", "file", "events", N),
    "profile": Tool(),
    "readahead": Tool("prog:page_cache_alloc_ret.attach=filemap_alloc_folio_noprof,"
                      "prog:do_page_cache_ra*.attach=page_cache_ra_unbounded"),
    "runqlat": Tool(RAW_OFF),
    "runqlen": Tool(),
    "runqslower": Tool(RAW_OFF),
    "sigsnoop": Tool("prog:sig_trace=off", "signals", "events", N),
    "slabratetop": Tool("prog:*.attach=kmem_cache_alloc_noprof", "file", "slab_entries.count",
                        "kmem_cache_alloc_noprof"),
    "softirqs": Tool(RAW_OFF),
    "solisten": Tool(FENTRY_OFF, "tcp", "events", N),
    "statsnoop": Tool("", "file", "events", N),
    "syncsnoop": Tool("", "file", "events", N),
    "syscount": Tool("", "signals", "data=62.count", N),
    "tcpconnect": Tool("", "tcp", "events", N),
    "tcpconnlat": Tool(FENTRY_OFF, "tcp", "events", N),
    "tcplife": Tool("", "tcp", "events", 2 * N),
    "tcppktlat": Tool(RAW_OFF, "tcp", "events", N),
    "tcprtt": Tool(FENTRY_OFF, "tcp", "hists.slots", "tcp_rcv_established"),
    "tcpstates": Tool("", "tcp", "events", "inet_sock_set_state"),
    "tcpsynbl": Tool(FENTRY_OFF, "tcp", "hists.slots", N),
    "tcptop": Tool("", "tcp", "ip_map.sent", 10 * N),
    "tcptracer": Tool("", "tcp", "events", 4 * N),
    # A write, an fsync, an open and an unlink. open() creates the file without vfs_create().
    # The kernel has vfs_fsync() inlined in the system call, so this sees only the other three.
    "vfsstat": Tool(FENTRY_OFF, "file", "stats", 3 * N),
    "wakeuptime": Tool(),
}
