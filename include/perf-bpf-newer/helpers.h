/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What <bpf/bpf_helpers.h> has gained since libbpf 1.1, which is Debian 12's. Each name is left to
 * libbpf, or to the program, if either has it already. A program that uses one of these names for
 * something else is compiled again with PERF_BPF_NO_NEWER_MACROS.
 */
#if !defined(PERF_BPF_INCLUDE_NEWER_HELPERS_H) && !defined(PERF_BPF_NO_NEWER_MACROS)
#define PERF_BPF_INCLUDE_NEWER_HELPERS_H

#ifndef likely
#define likely(condition) __builtin_expect((condition) ? 1 : 0, 1)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect((condition) ? 1 : 0, 0)
#endif

/* Unless the symbol is weak, the compiler knows the answer, and the object does not load. */
#ifndef bpf_ksym_exists
#define bpf_ksym_exists(symbol)                                                 \
	({                                                                      \
		_Static_assert(!__builtin_constant_p((symbol) != 0),            \
			       "bpf_ksym_exists() needs a __weak declaration"); \
		(symbol) != 0;                                                  \
	})
#endif

/* This libbpf reads a map's attributes only from the length of an array, which has 32 bits. */
#ifndef __ulong
#define __ulong(attribute, number)                                                        \
	_Static_assert((unsigned long long)(number) >> 32 == 0,                           \
		       "__ulong() takes only 32 bits with the libbpf that perf-bpf has"); \
	__uint(attribute, number)
#endif

/* The tags by which the verifier knows a pointer in a map, or a global function's parameter. */
#define PERF_BPF_TYPE_TAG(text) __attribute__((btf_type_tag(text)))
#define PERF_BPF_ARG_TAG(text) __attribute__((btf_decl_tag("arg:" text)))

#ifndef __kptr_untrusted
#define __kptr_untrusted PERF_BPF_TYPE_TAG("kptr_untrusted")
#endif
#ifndef __percpu_kptr
#define __percpu_kptr PERF_BPF_TYPE_TAG("percpu_kptr")
#endif
#ifndef __uptr
#define __uptr PERF_BPF_TYPE_TAG("uptr")
#endif
#ifndef __arg_ctx
#define __arg_ctx PERF_BPF_ARG_TAG("ctx")
#endif
#ifndef __arg_nonnull
#define __arg_nonnull PERF_BPF_ARG_TAG("nonnull")
#endif
#ifndef __arg_nullable
#define __arg_nullable PERF_BPF_ARG_TAG("nullable")
#endif
#ifndef __arg_trusted
#define __arg_trusted PERF_BPF_ARG_TAG("trusted")
#endif
#ifndef __arg_untrusted
#define __arg_untrusted PERF_BPF_ARG_TAG("untrusted")
#endif
#ifndef __arg_arena
#define __arg_arena PERF_BPF_ARG_TAG("arena")
#endif

/* Loops on the kernel's iterators, from Linux 6.4. The verifier goes through the body just once. */
#ifndef bpf_for_each

#if defined(__VMLINUX_H__) || defined(__LINUX_KCONFIG_H)
struct bpf_iter_num;
#else
/* The exported headers that came with this libbpf are too old to have it. */
struct bpf_iter_num {
	unsigned long long state;
};
#endif

int bpf_iter_num_new(struct bpf_iter_num *iterator, int first, int limit) __ksym __weak;
int *bpf_iter_num_next(struct bpf_iter_num *iterator) __ksym __weak;
void bpf_iter_num_destroy(struct bpf_iter_num *iterator) __ksym __weak;

/*
 * The iterator is destroyed however the loop is left. clang describes a function in BTF only if an
 * expression names it, which the attribute alone does not.
 */
#define bpf_for_each(kind, item, ...)                                                    \
	for (struct bpf_iter_##kind _iterator                                            \
	     __attribute__((cleanup(bpf_iter_##kind##_destroy), aligned(8))),            \
	     *_started = ((void)bpf_iter_##kind##_destroy,                               \
			  bpf_iter_##kind##_new(&_iterator, ##__VA_ARGS__), &_iterator); \
	     ((item) = bpf_iter_##kind##_next(_started)) != 0;)

/* On a kernel without iterators this is a plain loop, which must be short enough to verify. */
struct perf_bpf_range {
	unsigned long long iterator;
	long number, limit;
};

static __always_inline struct perf_bpf_range *perf_bpf_range_start(struct perf_bpf_range *range,
								   int first, int limit)
{
	range->number = first - 1L;
	range->limit = limit;
	if (bpf_iter_num_new)
		bpf_iter_num_new((void *)&range->iterator, first, limit);
	return range;
}

static __always_inline int perf_bpf_range_step(struct perf_bpf_range *range)
{
	int *number;

	if (!bpf_iter_num_new)
		return ++range->number < range->limit;
	number = bpf_iter_num_next((void *)&range->iterator);
	if (!number)
		return 0;
	range->number = *number;
	return 1;
}

static __always_inline void perf_bpf_range_end(struct perf_bpf_range *range)
{
	if (bpf_iter_num_new)
		bpf_iter_num_destroy((void *)&range->iterator);
}

#define PERF_BPF_RANGE(first, limit)                                               \
	struct perf_bpf_range _range __attribute__((cleanup(perf_bpf_range_end))), \
		*_started = perf_bpf_range_start(&_range, first, limit)

/* The verifier knows nothing of the number, so the comparisons give it the index's bounds. */
#ifndef bpf_for
#define bpf_for(index, first, limit)                                            \
	for (PERF_BPF_RANGE(first, limit); perf_bpf_range_step(_started) &&     \
					   ((index) = (int)_range.number, 1) && \
					   (index) >= (first) && (index) < (limit);)
#endif

#ifndef bpf_repeat
#define bpf_repeat(count) for (PERF_BPF_RANGE(0, count); perf_bpf_range_step(_started);)
#endif

#endif /* bpf_for_each */

#endif
