// SPDX-License-Identifier: GPL-2.0-only
#include "loader/describe.h"

#include "loader/model/loader.h"

static void __printf(2, 3) add_line(struct strbuf *out, const char *fmt, ...)
{
	__autofree char *raw = NULL;
	__autofree char *safe = NULL;
	va_list args;

	va_start(args, fmt);
	raw = xvasprintf(fmt, args);
	va_end(args);
	safe = text__escape(raw);
	strbuf__addf(out, "%s\n", safe);
}

static void describe_args(const struct probe_event *probe, const struct probe_site *site,
			  struct strbuf *out)
{
	for (size_t i = 0; i < probe->args.nr; i++) {
		const struct probe_arg *arg = &probe->args.v[i];
		const struct fetch *fetch = &site->fetches[i];
		STRBUF(place);

		if (fetch->ops.nr)
			fetch__describe(fetch, arg->type.extent, &place);
		else
			strbuf__addf(&place, "missing: %s", fetch->missing_reason ?: "not here");
		add_line(out, "    %s (%s) = %s", arg->name, value_type__name(arg->type),
			 place.data);
	}
}

static void describe_site(const struct probe_event *probe, const struct probe_site *site,
			  struct strbuf *out)
{
	if (probe->is_user)
		add_line(out, "  %s:0x%llx  %s", site->file->path,
			 (unsigned long long)(site->file_off - site->moved_by), site->label);
	else
		add_line(out, "  %s  %s", site->kernel_point, site->label);
	if (site->moved_by)
		add_line(out, "    moved %d bytes %s, to 0x%llx, which the kernel %s",
			 abs(site->moved_by), site->moved_by > 0 ? "on" : "back",
			 (unsigned long long)site->file_off,
			 site->is_stepped ? "can probe" : "emulates");
	describe_args(probe, site, out);
}

/* To be freed. */
static char *label_of(const struct hook *hook)
{
	if (!hook->program->span)
		return xstrdup(hook->name);
	return xasprintf("%s: %s %s", hook->program->span->name,
			 hook__starts_span(hook) ? "from" : "to", hook->name);
}

static void describe_key(const struct hook *hook, struct strbuf *out)
{
	static const char *const domains[] = {
		[SPAN_IN_THREAD] = "the thread",
		[SPAN_IN_PROCESS] = "the process",
		[SPAN_IN_MACHINE] = NULL,
	};
	const struct span_key *key = &hook->program->span->key;
	STRBUF(text);

	strbuf__addstr(&text, domains[key->domain] ?: "");
	for (size_t i = 0; i < key->nr_parts; i++) {
		strbuf__add_item(&text, ", ",
				 hook__values(hook)->args.v[hook->span_args.key[i]].text);
		strbuf__addf(&text, " (%s%u bytes)", key->parts[i].is_text ? "up to " : "",
			     key->parts[i].size - (key->parts[i].is_text ? 2 : 0));
	}
	add_line(out, "  key: %s", text.data);
}

static void describe_hook(const struct hook *hook, struct strbuf *out)
{
	const struct probe_event *probe = hook__probe(hook);
	const char *function = hook->program->name;
	__autofree char *name = label_of(hook__owner(hook));

	if (hook->kind == HOOK_ENTRY) {
		add_line(out, "%s: its entry", name);
		array__for_each(site, &probe->sites)
			describe_site(probe, site, out);
		return;
	}
	if (!probe) {
		add_line(out, "%s: program %s, tracepoint", name, function);
		if (hook->program->span)
			describe_args(hook__values(hook), hook__values(hook)->sites.v, out);
		return;
	}
	add_line(out, "%s: program %s, %c%sprobe, %zu site%s", name, function,
		 probe->is_user ? 'u' : 'k', probe_event__has_retprobes(probe) ? "ret" : "",
		 probe->sites.nr, probe->sites.nr == 1 ? "" : "s");
	array__for_each(site, &probe->sites)
		describe_site(probe, site, out);
}

static bool is_optional(const struct program *program)
{
	return program->section.kind == SECTION_SKIPPED;
}

void bpf_loader__describe(const struct bpf_loader *loader, struct strbuf *out)
{
	static const char *const fates[] = {
		[SECTION_LINK] = "attached, not recorded",
		[SECTION_PERF_EVENT] = "run on each sample",
		[SECTION_UNATTACHED] = "loaded, not attached",
		[SECTION_SKIPPED] = "not loaded",
	};

	array__for_each(item, &loader->programs) {
		const struct program *program = *item;

		if (fates[program->section.kind]) {
			add_line(out, "%s%s: program %s, %s", is_optional(program) ? "?" : "",
				 program->section_name, program->name,
				 fates[program->section.kind]);
			continue;
		}
		array__for_each(hook, &program->hooks) {
			describe_hook(*hook, out);
			if (hook__starts_span(*hook) || hook__ends_span(*hook))
				describe_key(*hook, out);
		}
	}
}
