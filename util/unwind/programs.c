// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/random.h>

#include "arch/signature.h"
#include "base/log.h"
#include "base/text.h"
#include "kernel/btf.h"
#include "kernel/features.h"
#include "kernel/privilege.h"
#include "kernel/small-btf.h"

#include "stacks.skel.h"

static __printf(2, 0) int print_libbpf(enum libbpf_print_level level, const char *fmt, va_list args)
{
	__autofree char *text = NULL;

	if (!log__enabled(level == LIBBPF_WARN ? LOG_DEBUG : LOG_TRACE))
		return 0;
	text = xvasprintf(fmt, args);
	for (char *rest = text__trim(text); rest;)
		pr_debug("%s", strsep(&rest, "\n"));
	return 0;
}

static struct bpf_program *program_of(const struct stacks_bpf *skel, enum stack_program which)
{
	struct bpf_program *programs[NR_STACK_PROGRAMS] = {
		[COUNT_AT_SAMPLE] = skel->progs.on_sample,
		[COUNT_AT_SWITCH] = skel->progs.on_switch_out,
		[ID_AT_PROBE] = skel->progs.id_at_probe,
		[ID_AT_TRACEPOINT] = skel->progs.id_at_tracepoint,
		[ID_AT_SAMPLE] = skel->progs.id_at_sample,
		[CHAIN_AT_SAMPLE] = skel->progs.chain_at_sample,
		[CHAIN_AT_PROBE] = skel->progs.chain_at_probe,
		[CHAIN_AT_TRACEPOINT] = skel->progs.chain_at_tracepoint,
		[CHAIN_AFTER_PROBE] = skel->progs.chain_after_probe,
		[CHAIN_AFTER_TRACEPOINT] = skel->progs.chain_after_tracepoint,
	};

	return programs[which];
}

static struct bpf_map *ring_of(const struct stacks_bpf *skel, size_t index)
{
	struct bpf_map *maps[STACK_RINGS_MAX] = { skel->maps.records, skel->maps.spare_1,
						  skel->maps.spare_2, skel->maps.spare_3 };

	return maps[index];
}

static void size_maps(struct stacks_bpf *skel, const struct stack_programs_opts *opts)
{
	bool only_samples = opts->wanted[COUNT_AT_SAMPLE] || opts->wanted[COUNT_AT_SWITCH];

	bpf_map__set_max_entries(skel->maps.walks, only_samples ? 1 : STACK_WALKS_PER_CPU);
	bpf_map__set_max_entries(skel->maps.shared_walks,
				 opts->may_be_preempted ? STACK_SHARED_WALKS : 1);
	bpf_map__set_max_entries(skel->maps.even_counts, opts->nr_counts ?: 1);
	bpf_map__set_max_entries(skel->maps.odd_counts, opts->nr_counts ?: 1);
	bpf_map__set_max_entries(skel->maps.blocked, opts->nr_blocked ?: 1);
	bpf_map__set_max_entries(skel->maps.records, opts->ring_size);
	for (size_t i = 1; i < STACK_RINGS_MAX; i++) {
		bpf_map__set_max_entries(ring_of(skel, i), opts->spare_size);
		bpf_map__set_autocreate(ring_of(skel, i), opts->spare_size);
	}
}

static struct error *configure(struct stacks_bpf *skel, const struct stack_programs_opts *opts)
{
	for (enum stack_program which = 0; which < NR_STACK_PROGRAMS; which++)
		bpf_program__set_autoload(program_of(skel, which), opts->wanted[which]);
	bpf_program__set_autoload(skel->progs.on_switch_in, opts->wanted[COUNT_AT_SWITCH]);
	size_maps(skel, opts);

	skel->rodata->page_shift = __builtin_ctz(getpagesize());
	skel->rodata->signature_bits = arch__signature_bits();
	skel->rodata->ring_size = opts->ring_size;
	skel->rodata->spare_size = opts->spare_size;
	skel->rodata->weighs_periods = opts->weighs_periods;
	skel->rodata->gives_ids = opts->gives_ids;
	skel->rodata->omits_labels = opts->omits_labels;
	skel->rodata->want_addresses = opts->want_addresses;
	skel->rodata->tasks_only = opts->tasks_only;
	if (opts->nr_counts &&
	    getrandom((void *)&skel->rodata->seed, sizeof(skel->rodata->seed), GRND_INSECURE) < 0)
		return error__errno("cannot get random numbers");
	return NULL;
}

static struct error *explain(struct error *err)
{
	err = privilege__explain_skeleton(err);
	if (!err->hint && !kernel__has(KERNEL_BPF_JIT))
		return error__hint(err, BPF_JIT_HINT);
	if (!err->hint && (err->code == EINVAL || err->code == E2BIG))
		return error__hint(err, "they need Linux 6.1 or later; -v shows the cause");
	return err;
}

static struct error *open_and_load(struct stack_programs *programs, struct small_btf *btf,
				   const struct stack_programs_opts *opts)
{
	programs->skel = stacks_bpf__open_opts(small_btf__open(btf));
	if (!programs->skel)
		return error__errno("cannot open the unwinder's BPF programs");
	TRY(configure(programs->skel, opts));
	if (!small_btf__fill(btf, programs->skel->obj) || stacks_bpf__load(programs->skel) != 0)
		return explain(error__errno("cannot load the unwinder's BPF programs"));
	/* libbpf takes any failure of its own trial of such maps for an old kernel. */
	if (!programs->skel->bss)
		return explain(error__new(
			ENOMEM,
			"cannot map the unwinder's variables: out of memory or descriptors"));
	return NULL;
}

static void expose(struct stack_programs *programs, const struct stack_programs_opts *opts)
{
	const struct stacks_bpf *skel = programs->skel;

	for (enum stack_program which = 0; which < NR_STACK_PROGRAMS; which++)
		programs->prog_fds[which] = bpf_program__fd(program_of(skel, which));
	programs->nr_rings = opts->spare_size ? STACK_RINGS_MAX : 1;
	for (size_t i = 0; i < programs->nr_rings; i++)
		programs->ring_fds[i] = bpf_map__fd(ring_of(skel, i));
	programs->files_fd = bpf_map__fd(skel->maps.files);
	programs->nodes_fd = bpf_map__fd(skel->maps.nodes);
	programs->counts_fds[0] = bpf_map__fd(skel->maps.even_counts);
	programs->counts_fds[1] = bpf_map__fd(skel->maps.odd_counts);
	programs->blocked_fd = bpf_map__fd(skel->maps.blocked);
	programs->stats_fd = bpf_map__fd(skel->maps.stats);
	programs->epoch = &skel->bss->epoch;
	programs->samples_come_first = &skel->bss->samples_come_first;
	programs->losses = skel->bss->losses;
}

struct error *stack_programs__load(struct stack_programs *programs,
				   const struct stack_programs_opts *opts)
{
	libbpf_print_fn_t print = libbpf_set_print(print_libbpf);
	struct small_btf btf = { 0 };
	struct error *err = open_and_load(programs, &btf, opts);
	struct stacks_bpf *skel = programs->skel;
	struct file_key key;

	libbpf_set_print(print);
	small_btf__close(&btf);
	kernel_btf__drop();
	TRY(err);
	expose(programs, opts);
	/* This also tells the programs our PID namespace. */
	if (!stack_programs__identify(programs, "a constant in our own file", &key) || !key.inode)
		return error__new(
			EOPNOTSUPP,
			"this kernel keeps its mappings in a form that perf-bpf cannot read");
	if (!opts->wanted[COUNT_AT_SWITCH])
		return NULL;
	skel->links.on_switch_in = bpf_program__attach(skel->progs.on_switch_in);
	if (!skel->links.on_switch_in)
		return error__errno("cannot attach to the sched_switch tracepoint");
	return NULL;
}

void stack_programs__release(struct stack_programs *programs)
{
	stacks_bpf__destroy(take_ptr(programs->skel));
}

bool stack_programs__identify(const struct stack_programs *programs, const void *addr,
			      struct file_key *key)
{
	u64 args[] = { (uintptr_t)addr };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	/* Another thread of ours may be changing the mappings. */
	for (int attempt = 0; attempt < 3; attempt++) {
		if (!bpf_prog_test_run_opts(bpf_program__fd(programs->skel->progs.identify),
					    &run) &&
		    run.retval != STACK_IDENTIFY_FAILED) {
			*key = programs->skel->bss->identified;
			return true;
		}
	}
	return false;
}

void stack_programs__ignore_wakeups(struct stack_programs *programs)
{
	bpf_link__destroy(take_ptr(programs->skel->links.on_switch_in));
}
