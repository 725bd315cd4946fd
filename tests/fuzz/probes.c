// SPDX-License-Identifier: GPL-2.0-only
/* Each file that the probe layer reads. The names asked for are those of the files in sources/. */
#include "fuzz.h"
#include "probe/list/list.h"
#include "probe/resolver.h"
#include "probe/site/skip-to-emulated.h"

#define RESOLVER(name, ...)                                              \
	__cleanup(probe_resolver__deletep) struct probe_resolver *name = \
		probe_resolver__new(&(struct probe_resolver_opts){ __VA_ARGS__ })

static void ask(const struct list_opts *opts, const char *definition)
{
	STRLIST(definitions);

	strlist__add(&definitions, definition);
	succeeds(probe_list__definitions(opts, &definitions));
}

static void ask_sites(const struct list_opts *opts)
{
	succeeds(probe_list__functions(opts, "*"));
	succeeds(probe_list__lines(opts, "handle"));
	ask(opts, "note");
	ask(opts, "note%return");
	ask(opts, "handle:4");
	ask(opts, "handle%return $duration");
	ask(opts, "program.c:36");
	ask(opts, "%shop:* $arg1 $arg2");
	ask(opts, "chosen");
	ask(opts, "shop::Box::get");
}

static void ask_values(const struct list_opts *opts)
{
	succeeds(probe_list__variables(opts, "handle:4"));
	ask(opts, "handle $params r->next->spare[1] r->flags r->name:string r->u.kind");
	ask(opts, "note $vars first.id");
	ask(opts, "handle:5 $vars");
	ask(opts, "note code[0]");
	ask(opts, "handle $arg1 @first+8 &r->name");
	ask(opts, "make%return $retval.low high");
	ask(opts, "get this->count step");
}

static void ask_types(const struct list_opts *opts)
{
	STRLIST(names);

	strlist__add(&names, "request");
	succeeds(probe_list__types(opts, &names));
}

static void ask_program(void (*questions)(const struct list_opts *opts), const char *data,
			size_t size)
{
	RESOLVER(resolver, .offline = true);

	questions(&(struct list_opts){
		.resolver = resolver, .target.exec = fuzz__file(data, size), .json = size % 16 });
}

FUZZ_TARGET(sites, FUZZ_ELF)
{
	ask_program(ask_sites, data, size);
}

FUZZ_TARGET(values, FUZZ_ELF)
{
	ask_program(ask_values, data, size);
}

FUZZ_TARGET(types, FUZZ_ELF)
{
	ask_program(ask_types, data, size);
}

/* What only a run asks: whether a probe can move, and whether a throw could pass a return. */
FUZZ_TARGET(moves, FUZZ_ELF)
{
	static const char *const definitions[] = { "handle r n", "make high", "get",
						   "handle%return", "make%return" };
	const char *path = fuzz__file(data, size);
	RESOLVER(resolver, .command = size % 16 ? NULL : path);
	__autoarray ARRAY(struct probe_move) moves = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(definitions); i++) {
		struct probe_request request = { .definition = definitions[i], .exec = path };
		size_t failed;

		if (!succeeds(probe_resolver__resolve(resolver, &request, 1, &failed)))
			continue;
		/* It would keep the others at its address where they are. */
		if (strchr(definitions[i], '%'))
			probe_event__delete(request.event);
		else
			array__add(&moves, { request.event, 0 });
	}
	succeeds(probe_events__move(probe_resolver__binaries(resolver), moves.v, moves.nr));
	array__for_each(move, &moves)
		probe_event__delete(move->event);
}

/* One question of each kind. */
static void ask_briefly(const struct list_opts *opts)
{
	succeeds(probe_list__lines(opts, "handle"));
	ask(opts, "note $vars first.id");
	ask(opts, "handle $params r->next->spare[1] r->flags r->name:string r->u.kind");
	ask(opts, "handle r->next->spare[1] r->flags r->u.kind n");
	ask(opts, "handle r->missing");
	ask(opts, "make%return $retval.low");
	ask(opts, "program.c:36");
	ask(opts, "handel");
	ask(opts, "handle frist");
	ask_types(opts);
}

void fuzz__ask_about(const char *fixture)
{
	RESOLVER(resolver, .offline = true);

	ask_briefly(
		&(struct list_opts){ .resolver = resolver, .target.exec = fuzz__fixture(fixture) });
}

FUZZ_TARGET(dwo, FUZZ_ELF)
{
	fuzz__serve(".dwo", data, size);
	fuzz__ask_about("split");
}

/* What dwz has moved out of several files. */
FUZZ_TARGET(common, FUZZ_ELF)
{
	fuzz__serve("/common.debug", data, size);
	fuzz__ask_about("first");
}

FUZZ_TARGET(module, FUZZ_ELF)
{
	RESOLVER(resolver, .offline = true);

	/* A name that is missing is looked for in the running kernel, which takes long. */
	fuzz__serve("/kallsyms", "", 0);
	ask_briefly(&(struct list_opts){ .resolver = resolver,
					 .target.module = fuzz__file(data, size) });
}

FUZZ_TARGET(vmlinux, FUZZ_ELF)
{
	RESOLVER(resolver, .offline = true, .vmlinux = fuzz__file(data, size));

	ask_briefly(&(struct list_opts){ .resolver = resolver });
}

/* A range of lines, a newline, and the source file. */
FUZZ_TARGET(source, FUZZ_BYTES)
{
	const char *end = memchr(data, '\n', size);
	__autofree char *range = xstrndup(data, end ? (size_t)(end - data) : size);
	RESOLVER(resolver, .offline = true);
	const struct list_opts opts = { .resolver = resolver,
					.target.exec = fuzz__fixture("program"),
					.json = size % 2 };

	fuzz__serve("program.c", data, size);
	succeeds(probe_list__lines(&opts, range));
	ask(&opts, "handle;*total*");
}
