// SPDX-License-Identifier: GPL-2.0-only

#include "probe/resolver.h"

#include "probe/binary/binary-set.h"
#include "probe/site/locate.h"
#include "probe/site/uretprobe-risk.h"
#include "probe/syntax/spec.h"

struct probe_resolver {
	struct binary_set binaries;
	struct target_program target;
};

struct probe_resolver *probe_resolver__new(const struct probe_resolver_opts *opts)
{
	struct probe_resolver *resolver = xzalloc(sizeof(*resolver));

	resolver->binaries.opts = *opts;
	return resolver;
}

void probe_resolver__delete(struct probe_resolver *resolver)
{
	if (!resolver)
		return;
	binary_set__release(&resolver->binaries);
	target_program__release(&resolver->target);
	free(resolver);
}

void probe_resolver__set_target(struct probe_resolver *resolver, const struct probe_target *target)
{
	resolver->binaries.target = *target;
}

struct error *probe_resolver__define(struct probe_resolver *resolver,
				     const struct probe_request *request,
				     struct probe_definition **definition)
{
	return probe_definition__new(&resolver->binaries, &resolver->target, request, definition);
}

static struct error *resolve_request(struct probe_resolver *resolver, struct probe_request *request)
{
	__cleanup(probe_definition__deletep) struct probe_definition *definition = NULL;

	request->event = NULL;
	TRY(probe_resolver__define(resolver, request, &definition));
	return probe_definition__resolve(definition, &request->event);
}

struct error *probe_resolver__resolve(struct probe_resolver *resolver,
				      struct probe_request *requests, size_t nr, size_t *failed)
{
	for (size_t i = 0; i < nr; i++) {
		struct error *err = resolve_request(resolver, &requests[i]);

		if (!err)
			continue;
		*failed = i;
		while (i--)
			probe_event__delete(take_ptr(requests[i].event));
		return err;
	}
	return NULL;
}

struct error *probe_resolver__find_file(struct probe_resolver *resolver,
					const struct probe_request *request, const char **exec)
{
	POINT_PARTS(parts);
	PROBE_SPEC(spec);

	*exec = NULL;
	TRY(probe_spec__parse(request->definition, &spec));
	TRY(point_parts__locate(&parts, &resolver->binaries, request, &spec.point));
	if (!parts.v->is_in_target)
		return NULL;
	if (parts.nr > 1)
		return error__hint(error__new(ENOTSUP, "CO-RE needs one file, and '%s' is in %zu",
					      spec.point.text, parts.nr),
				   "give each file's functions a section of their own");
	*exec = parts.v->binary->file.path;
	return NULL;
}

/* One copy of a program runs on every version of the file, so they must all agree with it. */
struct error *probe_resolver__find_types(struct probe_resolver *resolver,
					 const struct probe_request *where, const char *name,
					 bool is_typedef, struct btf *btf, struct type_ids *ids)
{
	struct binary *first;
	PROBE_SPEC(spec);

	TRY(binary_set__get(&resolver->binaries, where->exec, where->module, &first));
	if (where->definition)
		TRY(probe_spec__parse(where->definition, &spec));
	return dwarf_types__find(first, point_spec__first(&spec.point)->function, name, is_typedef,
				 btf, ids);
}

struct binary_set *probe_resolver__binaries(struct probe_resolver *resolver)
{
	return &resolver->binaries;
}
