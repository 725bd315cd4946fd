// SPDX-License-Identifier: GPL-2.0-only
/* What users type. */
#include "base/options.h"
#include "event/lookup.h"
#include "front/command-line.h"
#include "fuzz.h"
#include "kernel/cpus.h"
#include "loader/compile/llvm-config.h"
#include "loader/image/map-term.h"
#include "loader/image/prog-term.h"
#include "loader/image/section.h"
#include "loader/query/glob.h"
#include "loader/query/query.h"
#include "probe/syntax/parse.h"
#include "probe/syntax/spec.h"
#include "run/options.h"

FUZZ_TARGET(section, FUZZ_TEXT)
{
	__cleanup(section__release) struct section section = { 0 };

	if (succeeds(section__parse(&section, data, NULL)))
		REQUIRE(!section.exec || !section.module);
}

FUZZ_TARGET(definition, FUZZ_TEXT)
{
	__autofree char *name = probe_spec__legal_name(data, PROBE_ARG_NAME_MAX);
	PROBE_SPEC(spec);

	REQUIRE(text__is_identifier(name) && strlen(name) <= PROBE_ARG_NAME_MAX);
	if (!succeeds(probe_spec__parse(data, &spec)))
		return;
	REQUIRE(!spec.event || text__is_identifier(spec.event));
	point_spec__for_each(item, &spec.point)
		REQUIRE(item->is_return == spec.point.is_return &&
			!item->marker == !spec.point.marker);
	array__for_each(arg, &spec.args)
		REQUIRE(!arg->name || text__is_identifier(arg->name));
}

static void apply_to_a_program(const struct event_term *term)
{
	__cleanup(image__release) struct image image = { 0 };

	strlist__add(&image.sections, "uprobe");
	array__add(&image.programs, { xstrdup("p"), .section_name = xstrdup("uprobe") });
	succeeds(image__apply_prog_term(&image, term));
	REQUIRE(text__after(image.programs.v[0].section_name, "uprobe"));
}

FUZZ_TARGET(event, FUZZ_TEXT)
{
	__cleanup(event_specs__release) struct event_specs specs = { 0 };

	if (!succeeds(event_specs__parse(&specs, data)))
		return;
	array__for_each(spec, &specs) {
		struct sampling sampling = { 0 };

		REQUIRE(!spec->modifiers[strspn(spec->modifiers, EVENT_MODIFIERS)]);
		array__for_each(term, &spec->terms) {
			__cleanup(map_term__release) struct map_term map = { 0 };

			if (text__after(term->key, "map:") && succeeds(map_term__parse(&map, term)))
				map_term__covers(&map, 1);
			else if (text__after(term->key, PROG_TERM_PREFIX))
				apply_to_a_program(term);
			else if (sampling__knows_term(term->key))
				succeeds(sampling__set_term(&sampling, term));
		}
	}
}

/* Each event and PMU that is looked for is there. */
FUZZ_TARGET(eventname, FUZZ_TEXT)
{
	__cleanup(event_specs__release) struct event_specs specs = { 0 };
	__autoarray struct evsel_list evsels = { 0 };

	if (!succeeds(event_specs__parse(&specs, data)))
		return;
	fuzz__serve("", "4", 1);
	array__for_each(spec, &specs) {
		if (!spec->is_file)
			succeeds(event_spec__resolve(spec, &(struct sampling){ 0 }, &evsels));
	}
	array__for_each(evsel, &evsels)
		evsel__delete(*evsel);
}

static void check_tree(const char *text, const struct expr *expr)
{
	REQUIRE(expr->at <= strlen(text));
	REQUIRE(expr->op == EXPR_SIZEOF || !expr->operands[0] == (expr->op <= EXPR_QUOTED));
	REQUIRE(expr->op < EXPR_MUL || expr->operands[1] || expr->word);
	succeeds(error__point_at(error__new(EINVAL, "here"), text, expr->at));
	expr__for_each_operand(operand, expr) check_tree(text, *operand);
}

/* The text is parsed, typed by a tracepoint's fields, and made into code. */
FUZZ_TARGET(filter, FUZZ_TEXT)
{
	static const struct probe_request request = {
		.definition = "made_up",
		.tracepoint_format = "\tfield:int a;\toffset:8;\tsize:4;\tsigned:1;\n"
				     "\tfield:char comm[16];\toffset:12;\tsize:16;\tsigned:0;\n"
				     "\tfield:__data_loc u16[] b;\toffset:28;\tsize:4;\tsigned:0;\n"
				     "\tfield:const char * s;\toffset:32;\tsize:8;\tsigned:0;\n",
	};
	__cleanup(probe_definition__deletep) struct probe_definition *definition = NULL;
	__cleanup(probe_event__deletep) struct probe_event *listed = NULL;
	__cleanup(probe_event__deletep) struct probe_event *event = NULL;
	__autoarray struct insns code = { 0 };
	struct wrapping wrapping = { .state = &(struct state){ 0 },
				     .by_name = &(struct by_name){ 0 } };
	const struct aggregate_opts no_aggregate = { 0 };
	struct bound_query *bound = NULL;
	struct query *query;
	struct glob glob;
	EXPR(value);

	succeeds(glob__compile(&glob, data));
	if (succeeds(expr__parse(data, &value)))
		check_tree(data, value);
	/* A symbol would need the kernel. */
	if (succeeds(query__new(data, &no_aggregate, &query)) &&
	    !expr__find_leaf(query->filter, ARG_SYMBOL)) {
		check_tree(data, query->filter);
		REQUIRE(succeeds(probe_definition__new(NULL, NULL, &request, &definition) ?:
					 probe_definition__resolve(definition, &listed)));
		if (succeeds(query__bind(query, definition, listed, &bound) ?:
				     probe_definition__resolve(definition, &event))) {
			bound_query__set_event(bound, event);
			wrapping.env.probe = event;
			bound_query__add_to(bound, true, &wrapping);
			bound_query__emit(bound, &wrapping, &code);
		}
	}
	bound_query__delete(bound);
	query__delete(query);
}

FUZZ_TARGET(config, FUZZ_TEXT)
{
	LLVM_CONFIG(config);
	STRLIST(words);

	succeeds(llvm_config__parse(&config, "config", data));
	succeeds(llvm_config__split_options(config.clang_opt ?: data, &words));
}

FUZZ_TARGET(front, FUZZ_TEXT)
{
	__cleanup(perf_command_line__release) struct perf_command_line line = { 0 };
	STRLIST(words);

	strlist__add(&words, "perf");
	strlist__split(&words, data, " ");
	array__push(&words);
	perf_command_line__parse(&line, (int)words.nr - 1, words.v);
	array__for_each(option, &line.options) {
		fuzz__touch_text(option->value);
		REQUIRE(option->first_word < line.argc && option->value_word < line.argc);
	}
}

FUZZ_TARGET(argv, FUZZ_TEXT)
{
	const char *output = NULL, *level = NULL;
	unsigned int verbose = 0;
	bool quiet = false;
	u64 count = 0;
	STRLIST(events);
	STRLIST(words);
	const struct option_spec specs[] = {
		OPT_FLAG('q', "quiet", &quiet, ""),
		OPT_COUNT('v', NULL, &verbose, ""),
		OPT_STRING('o', "output", &output, "FILE", ""),
		OPT_STRING('z', "zstd", &level, "[=N]", ""),
		OPT_LIST('e', "event", &events, "EVENT", ""),
		OPT_U64(0, "count", &count, "N", ""),
	};
	const struct option_table table = {
		.command = "record",
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.runs_command = size % 2,
		.released = "quiet output; zstd",
	};
	char **rest;

	/* Help ends the process. */
	if (strchr(data, 'h'))
		return;
	strlist__add(&words, "record");
	strlist__split(&words, data, " ");
	array__push(&words);
	if (succeeds(options__parse(&table, (int)words.nr - 1, words.v, &rest)))
		fuzz__touch_text(*rest);
}

/* The input is tried as the value of each option that has a syntax of its own. */
FUZZ_TARGET(options, FUZZ_TEXT)
{
	static struct error *(*const parsers[])(void *opts, const char *text) = {
		run_opts__parse_probe,     run_opts__parse_filter, run_opts__parse_freq,
		run_opts__parse_period,    run_opts__parse_delay,  run_opts__parse_maps,
		run_opts__parse_ring_size, run_opts__parse_switch, run_opts__parse_max_size,
	};
	__cleanup(run_opts__release) struct run_opts opts = { 0 };
	__autoarray struct cpu_list cpus = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++)
		succeeds(parsers[i](&opts, data));
	succeeds(run__parse_duration(&opts.duration_ms, data));
	succeeds(run_opts__parse_count(&opts.max_events, data));
	succeeds(sampling__parse_call_graph(&opts.sampling, data));
	succeeds(sampling__parse_clock(&opts.sampling, data));
	succeeds(sampling__parse_branches(&opts.sampling, data));
	if (succeeds(cpu_list__parse(data, &cpus)))
		REQUIRE(cpus.nr <= CPUS_MAX);
}
