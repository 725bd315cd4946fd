// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/bundle.h"

#include "../lib/harness.h"

/* The variant that the prologue would choose. */
static const struct probe_site *dispatch(const struct bundle *bundle, u64 address)
{
	array__for_each(key, &bundle->keys) {
		if (key->low_bits == address % 4096)
			return bundle->variants.v[key->variant];
	}
	return bundle->variants.v[0];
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
			array__for_each(site, &bundle->sites)
				REQUIRE(EXPECT(
					fetch__equal(dispatch(bundle, (*site)->file_off)->fetches,
						     (*site)->fetches)));
		}
		REQUIRE(EXPECT_EQ(nr_seen, nr_sites) && EXPECT(bundles.nr <= 16));
	}
}
