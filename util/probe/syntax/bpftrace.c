// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/bpftrace.h"

#include <strings.h>

#include "base/strbuf.h"
#include "probe/syntax/spec.h"

static const struct provider {
	const char *name, *short_name;
	enum bpftrace_kind kind;
	bool is_return;
} providers[] = {
	{ "kprobe", "k", .kind = BPFTRACE_KPROBE },
	{ "kretprobe", "kr", BPFTRACE_KPROBE, .is_return = true },
	{ "uprobe", "u", .kind = BPFTRACE_UPROBE },
	{ "uretprobe", "ur", BPFTRACE_UPROBE, .is_return = true },
	{ "usdt", "U", .kind = BPFTRACE_USDT },
	{ "tracepoint", "t", .kind = BPFTRACE_TRACEPOINT },
};

/* Moves *TEXT past "PROVIDER:". "k:12" is a line of the function k, and "k::f" a name in C++. */
static const struct provider *take_provider(const char **text)
{
	const char *colon = strchrnul(*text, ':');
	__autofree char *name = xstrndup(*text, colon - *text);
	const char *rest = colon + !!*colon;
	size_t nr_digits = strspn(rest, "0123456789");

	if (!*colon || *rest == ':' || (nr_digits && strchr(",@" TEXT_BLANKS, rest[nr_digits])))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		if (strcasecmp(name, providers[i].name) == 0 ||
		    streq(name, providers[i].short_name)) {
			*text = rest;
			return &providers[i];
		}
	}
	return NULL;
}

/* Moves *TEXT past "FILE:", and returns the file. NULL if there is none, or if "*" allows any. */
static char *take_file(const char **text)
{
	const char *start = *text, *colon = point_text__find(start, ":;");
	bool is_quoted = colon - start >= 2 && *start == '"' && colon[-1] == '"';

	if (*colon != ':')
		return NULL;
	*text = colon + 1;
	if (text__after(start, "*:"))
		return NULL;
	return xstrndup(start + is_quoted, colon - start - (is_quoted ? 2 : 0));
}

static struct error *add_item(const struct provider *provider, const char *text, struct strbuf *out)
{
	if (provider->kind == BPFTRACE_UPROBE)
		text = text__after(text, "cpp::") ? text : text__after(text, "cpp:") ?: text;
	if (!*text)
		return error__new(EINVAL, "a name must follow '%s:'", provider->name);
	if (provider->kind == BPFTRACE_UPROBE && strncasecmp(text, "0x", 2) == 0)
		return error__hint(
			error__new(EINVAL, "'%s:' takes a function, and no address",
				   provider->name),
			"write 'exec=FILE;0xOFFSET', with an offset in the file and not a virtual address");
	strbuf__addf(out, "%s%s", provider->kind == BPFTRACE_USDT && *text != '%' ? "%" : "", text);
	return NULL;
}

/* Each item of a list may repeat the provider and the file. */
static struct error *add_items(const struct provider *provider, const struct strlist *items,
			       struct bpftrace_place *place, struct strbuf *out)
{
	array__for_each(item, items) {
		bool is_first = item == items->v, is_excluded = **item == '!';
		const char *text = *item + is_excluded;
		const struct provider *own = take_provider(&text);
		__autofree char *file =
			own && own->kind != BPFTRACE_TRACEPOINT ? take_file(&text) : NULL;

		if (is_first)
			place->file = take_ptr(file);
		else if (own && (own != provider || !streq(file ?: "", place->file ?: "")))
			return error__hint(
				error__new(EINVAL, "'%s' is of another kind or file than '%s'",
					   *item, items->v[0]),
				"a list is one event; give each of these a --probe or a section of its own");
		strbuf__addf(out, "%s%s", is_first ? "" : ",", is_excluded ? "!" : "");
		TRY(add_item(provider, text, out));
	}
	return NULL;
}

struct error *bpftrace_place__parse(const char *definition, struct bpftrace_place *place)
{
	const char *start = probe_spec__point_start(definition), *rest = start;
	const struct provider *provider = take_provider(&rest);
	const char *end = point_text__end(start);
	__autofree char *point = xstrndup(start, end - start);
	STRLIST(items);
	STRBUF(out);

	if (!provider)
		return NULL;
	place->kind = provider->kind;
	point_text__split(point, &items);
	strbuf__add(&out, definition, start - definition);
	TRY(add_items(provider, &items, place, &out));
	if (provider->is_return && !text__ends_with(point, "%return"))
		strbuf__addstr(&out, "%return");
	strbuf__addstr(&out, end);
	place->definition = strbuf__detach(&out);
	return NULL;
}

void bpftrace_place__release(struct bpftrace_place *place)
{
	free(place->file);
	free(place->definition);
}
