// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/prefault-code.h"

#include "loader/codegen/hit-code.h"

/* Whether it is needed before the filter has decided. An end needs its key at every hit. */
static bool is_tested(const struct wrapping *wrapping, size_t arg)
{
	for (size_t i = 0; (wrapping->plan.joins & JOIN_SPAN) && i < wrapping->span.key->nr_parts;
	     i++) {
		if (wrapping->span.args->key[i] == arg)
			return true;
	}
	return wrapping->query.is_tested && wrapping->query.is_tested[arg];
}

/* A query that makes no samples leaves the fields alone. */
static bool needs_touch(const struct wrapping *wrapping, size_t arg)
{
	const struct probe_event *probe = wrapping->env.probe;
	bool makes_samples = !wrapping->query.is_body ||
			     (!wrapping->query.emit_row && wrapping->plan.emit != EMIT_SPAN_START);

	return (makes_samples || probe->args.v[arg].is_hidden) &&
	       probe_event__reads_user(probe, arg);
}

bool wrapping__needs_prefault(const struct wrapping *wrapping)
{
	for (size_t i = 0; wrapping->env.probe->is_user && i < wrapping->env.probe->args.nr; i++) {
		if (needs_touch(wrapping, i))
			return true;
	}
	return false;
}

void emit_prefault(const struct wrapping *wrapping, struct insns *code, struct label *done)
{
	size_t nr_args = wrapping->env.probe->args.nr;
	bool is_guessed = !wrapping->query.emit_guess;

	for (size_t i = 0; i < nr_args; i++) {
		if (is_tested(wrapping, i))
			emit_hit_touch(wrapping, code, i);
	}
	for (size_t i = 0; i < nr_args; i++) {
		if (is_tested(wrapping, i) || !needs_touch(wrapping, i))
			continue;
		/* What only a kept hit needs is left alone at the others. */
		if (!is_guessed)
			wrapping->query.emit_guess(wrapping, code, done);
		is_guessed = true;
		emit_hit_touch(wrapping, code, i);
	}
}
