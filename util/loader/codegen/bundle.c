// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/bundle.h"

#include "arch/regs.h"
#include "loader/fixup/caller.h"

#define NR_KEYS 4096
/* These bound the time to find the variant, the verifier's work, and the length of jumps. */
#define MAX_LISTED_KEYS 256
#define MAX_VARIANTS 48
#define MAX_OPS 1500
/* What the loops that put a string together count as. */
#define ASSEMBLY_OPS 200

struct variant {
	ARRAY(const struct probe_site *) sites;
	size_t nr_ops;
};

/* A bundle that is being filled. */
struct draft {
	struct bundle bundle;
	const struct variant *last; /* the variant that was added last */
	size_t nr_ops;
	bool closed;         /* to other variants */
	bool taken[NR_KEYS]; /* by a user site */
	u8 owners[NR_KEYS];  /* one more than the variant that has the key, or 0 */
};

static bool same_fetches(const struct probe_event *probe, const struct probe_site *a,
			 const struct probe_site *b)
{
	for (size_t i = 0; i < probe->args.nr; i++) {
		if (!fetch__equal(&a->fetches[i], &b->fetches[i]))
			return false;
	}
	return true;
}

/*
 * Gives the values that the low bits of the instruction pointer can have at SITE, and returns their
 * number. That is 0 if the instruction pointer does not identify the site, as at a return.
 */
static size_t keys_of(const struct probe_event *probe, const struct probe_site *site, u16 keys[2])
{
	u64 ip = site->kernel_addr + arch__kprobe_ip_skew();

	if (probe_site__is_retprobe(probe, site) || (!probe->is_user && !site->kernel_addr))
		return 0;
	keys[0] = (probe->is_user ? site->file_off : ip) % NR_KEYS;
	keys[1] = (ip + arch__kprobe_entry_skip()) % NR_KEYS;
	return probe->is_user ? 1 : 2;
}

static bool draft__add(struct draft *draft, const struct variant *variant,
		       const struct probe_site *site, const u16 *keys, size_t nr_keys)
{
	struct bundle *bundle = &draft->bundle;
	bool is_new = draft->last != variant;
	size_t index = bundle->variants.nr - !is_new;

	if (index && (draft->closed || !nr_keys || bundle->keys.nr + nr_keys > MAX_LISTED_KEYS))
		return false;
	if (index && is_new && (index == MAX_VARIANTS || draft->nr_ops + variant->nr_ops > MAX_OPS))
		return false;
	for (size_t i = 0; i < nr_keys; i++) {
		if (draft->owners[keys[i]] && draft->owners[keys[i]] != index + 1)
			return false;
	}
	if (is_new) {
		array__add(&bundle->variants, site);
		draft->nr_ops += variant->nr_ops;
		draft->last = variant;
	}
	for (size_t i = 0; i < nr_keys; i++) {
		if (index && !draft->owners[keys[i]])
			array__add(&bundle->keys, (struct bundle_key){ keys[i], index });
		draft->owners[keys[i]] = index + 1;
	}
	draft->closed |= !nr_keys;
	array__add(&bundle->sites, site);
	return true;
}

DEFINE_ARRAY(variants, struct variant);

static int by_size(const void *a, const void *b)
{
	const struct variant *x = a, *y = b;

	return compare(y->sites.nr, x->sites.nr) ?: compare(x->sites.v[0], y->sites.v[0]);
}

static void find_variants(const struct probe_event *probe, struct variants *variants)
{
	array__for_each(site, &probe->sites) {
		struct variant *found = NULL;

		for (size_t i = 0; i < variants->nr && !found; i++) {
			if (same_fetches(probe, variants->v[i].sites.v[0], site))
				found = &variants->v[i];
		}
		if (!found) {
			found = array__push(variants);
			for (size_t i = 0; i < probe->args.nr; i++)
				found->nr_ops += site->fetches[i].ops.nr +
						 (value_type__is_assembled(probe->args.v[i].type) ?
							  ASSEMBLY_OPS :
							  3);
		}
		array__add(&found->sites, site);
	}
	array__sort(variants, by_size);
}

struct placed_site {
	u64 where;
	size_t index;
};

static int by_place(const void *a, const void *b)
{
	const struct placed_site *x = a, *y = b;

	return compare(x->where, y->where) ?: compare(x->index, y->index);
}

u32 *sites__rank(const struct probe_event *probe)
{
	__autoarray ARRAY(struct placed_site) placed = { 0 };
	u32 *ranks = xcalloc(probe->sites.nr, sizeof(*ranks));

	array__for_each(site, &probe->sites)
		array__add(&placed, { probe->is_user ? site->file_off : site->addr, placed.nr });
	array__sort(&placed, by_place);
	for (size_t i = 1; i < placed.nr; i++) {
		if (placed.v[i].where == placed.v[i - 1].where)
			ranks[placed.v[i].index] = ranks[placed.v[i - 1].index] + 1;
	}
	return ranks;
}

/* An empty bundle of the kind that can hold SITE. */
static struct bundle bundle_for(const struct probe_event *probe, const struct probe_site *site,
				unsigned int flags, bool is_linked, u32 rank)
{
	bool is_retprobe = probe_site__is_retprobe(probe, site);

	return (struct bundle){
		.at_entry = (flags & BUNDLE_BY_ENTRY) && !is_retprobe &&
			    caller__is_missing(probe, site),
		.is_linked = is_linked,
		.in_kernel = !probe->is_user,
		.rank = rank,
		.is_retprobe = is_retprobe,
		.is_paired = site->ret.is_paired,
		.has_no_entry = site->ret.has_no_entry,
		.lead_out = site->ret.lead_out.changes_frame ? site->ret.lead_out :
							       (struct lead_out){ 0 },
		.prog_fd = -1,
		.prefault_fd = -1,
		.link_fd = -1,
	};
}

static bool has_same_updates(const struct lead_out *a, const struct lead_out *b)
{
	for (u32 i = 0; i < a->nr_updates; i++) {
		const struct reg_update *x = &a->updates[i], *y = &b->updates[i];

		if (x->reg != y->reg || x->from != y->from || x->offset != y->offset ||
		    x->index != y->index || x->scale != y->scale || x->is_load != y->is_load)
			return false;
	}
	return a->nr_updates == b->nr_updates;
}

static bool is_same_kind(const struct bundle *a, const struct bundle *b)
{
	return a->at_entry == b->at_entry && a->is_linked == b->is_linked && a->rank == b->rank &&
	       a->is_retprobe == b->is_retprobe && a->is_paired == b->is_paired &&
	       a->has_no_entry == b->has_no_entry && has_same_updates(&a->lead_out, &b->lead_out);
}

void bundles__make(struct bundles *bundles, const struct probe_event *probe, unsigned int flags,
		   const bool *linked)
{
	__autoarray struct variants variants = { 0 };
	__autoarray ARRAY(struct draft) drafts = { 0 };
	__autofree u32 *ranks = sites__rank(probe);

	find_variants(probe, &variants);
	array__for_each(variant, &variants) {
		array__for_each(site, &variant->sites) {
			size_t index = *site - probe->sites.v;
			struct bundle kind = bundle_for(probe, *site, flags,
							linked && linked[index], ranks[index]);
			u16 keys[2] = { 0 }, low_bits = (*site)->file_off % NR_KEYS;
			size_t nr_keys =
				flags & BUNDLE_ONE_VARIANT ? 0 : keys_of(probe, *site, keys);

			for (size_t i = 0;; i++) {
				if (i == drafts.nr)
					array__push(&drafts)->bundle = kind;
				if (!is_same_kind(&drafts.v[i].bundle, &kind) ||
				    drafts.v[i].taken[low_bits] ||
				    !draft__add(&drafts.v[i], variant, *site, keys, nr_keys))
					continue;
				drafts.v[i].taken[low_bits] =
					probe->is_user && (flags & BUNDLE_DISTINCT);
				break;
			}
		}
		array__release(&variant->sites);
	}
	array__for_each(draft, &drafts)
		array__add(bundles, draft->bundle);
}

bool bundles__have_ranks(const struct bundles *bundles)
{
	array__for_each(bundle, bundles) {
		if (bundle->rank)
			return true;
	}
	return false;
}

void bundles__close_links(struct bundles *bundles)
{
	array__for_each(bundle, bundles)
		closep(&bundle->link_fd);
}

void bundles__release(struct bundles *bundles)
{
	array__for_each(bundle, bundles) {
		array__release(&bundle->sites);
		array__release(&bundle->variants);
		array__release(&bundle->keys);
		closep(&bundle->prog_fd);
		closep(&bundle->prefault_fd);
		free(bundle->event);
	}
	array__release(bundles);
}

/* Into R1. On a link, kernels differ in where a kprobe's instruction pointer is. */
static void emit_key(const struct bundle *bundle, struct insns *code, enum insn_reg ctx)
{
	if (bundle->is_linked && bundle->in_kernel) {
		emit_alu(code, BPF_MOV, R1, ctx);
		emit_call(code, BPF_FUNC_get_func_ip);
		emit_sum(code, R1, R0, arch__kprobe_ip_skew());
	} else {
		emit_load(code, 8, R1, ctx, arch__reg_offset(arch__ip_reg()));
	}
	emit_alu_imm(code, BPF_AND, R1, NR_KEYS - 1);
}

void bundle__emit_dispatch(const struct bundle *bundle, struct insns *code, enum insn_reg ctx,
			   bundle_variant_fn *fn, const void *arg)
{
	struct label starts[MAX_VARIANTS] = { 0 }, done = { 0 };

	if (bundle->keys.nr)
		emit_key(bundle, code, ctx);
	array__for_each(key, &bundle->keys)
		emit_jump_if(code, BPF_JEQ, R1, key->low_bits, &starts[key->variant]);
	for (size_t i = 0; i < bundle->variants.nr; i++) {
		if (i)
			emit_jump(code, &done);
		label__bind(&starts[i], code);
		fn(code, bundle->variants.v[i], arg);
	}
	label__bind(&done, code);
}
