// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/bundle.h"

#include "../lib/bpf-vm.h"
#include "../lib/harness.h"
#include "arch/regs.h"

static void emit_constant(struct insns *code, const struct probe_site *variant,
			  const void *arg __maybe_unused)
{
	emit_const(code, R0, variant->fetches->ops.v[0].value);
}

/* Runs the emitted dispatch at each site, in a file that is mapped at a random address. */
static bool fetches_own_constant(const struct bundle *bundle)
{
	__autoarray struct insns code = { 0 };
	u64 base = random__below(1ULL << 34) * 4096;
	BPF_VM(vm);

	emit_alu(&code, BPF_MOV, R6, R1);
	bundle__emit_dispatch(bundle, &code, R6, emit_constant, NULL);
	emit(&code, INSN_EXIT, R0, R0, 0, 0);
	array__for_each(site, &bundle->sites) {
		bpf_vm__set_reg(&vm, arch__ip_reg(), base + (*site)->file_off);
		if (!EXPECT_EQ(bpf_vm__run(&vm, &code), (*site)->fetches->ops.v[0].value))
			return false;
	}
	return true;
}

TEST(each_site_is_in_one_bundle_and_gets_its_own_fetch)
{
	for (int round = 0; round < 60; round++) {
		__cleanup(probe_event__deletep) struct probe_event *probe = xzalloc(sizeof(*probe));
		__cleanup(bundles__release) struct bundles bundles = { 0 };
		size_t nr_sites = 1 + random__below(600), nr_seen = 0;
		u64 nr_variants = 1 + random__below(100);

		probe->is_user = true;
		array__push(&probe->args);
		for (size_t i = 0; i < nr_sites; i++) {
			struct probe_site *site = array__push(&probe->sites);

			/* Few distinct low bits, so that many sites clash. */
			site->file_off = 4096 * i + 16 * random__below(200);
			site->fetches = xzalloc(sizeof(*site->fetches));
			array__add(&site->fetches->ops,
				   (struct fetch_op){ FETCH_CONST, 0,
						      (s64)random__below(nr_variants) });
		}
		bundles__make(&bundles, probe, 0, NULL);
		array__for_each(bundle, &bundles) {
			nr_seen += bundle->sites.nr;
			REQUIRE(fetches_own_constant(bundle));
		}
		REQUIRE(EXPECT_EQ(nr_seen, nr_sites) && EXPECT(bundles.nr <= 16));
	}
}
