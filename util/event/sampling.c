// SPDX-License-Identifier: GPL-2.0-only
#include "event/sampling.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "arch/regs.h"
#include "base/file.h"
#include "base/log.h"
#include "base/near.h"

#define DEFAULT_FREQ_HZ 4000
#define DEFAULT_STACK_SIZE 8192
#define MAX_STACK_SIZE 65528
#define MAX_PRECISION 3
#define MIN_CLOCK_PERIOD_NS 10000

struct word {
	const char *name;
	u64 value;
};

static struct error *look_up(const struct word *words, const char *text, u64 *value)
{
	STRBUF(names);

	for (; words->name; words++) {
		if (strcasecmp(text, words->name) == 0) {
			*value = words->value;
			return NULL;
		}
		strbuf__add_item(&names, ", ", words->name);
	}
	return error__new(EINVAL, "'%s' is not one of %s", text, names.data);
}

static struct error *parse_count(const char *text, u64 most, u64 *value)
{
	if (!text__to_u64(text, value) || !*value || *value > most)
		return error__new(EINVAL, "'%s' is not a number from 1 to %" PRIu64, text, most);
	return NULL;
}

static u64 max_freq_hz(void)
{
	return file__read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT32_MAX);
}

struct error *sampling__parse_freq(void *value, const char *text)
{
	struct sampling *sampling = value;

	sampling->period = 0;
	if (strcasecmp(text, "max") != 0)
		return parse_count(text, INT32_MAX, &sampling->freq_hz);
	sampling->freq_hz = max_freq_hz();
	return NULL;
}

static struct error *parse_period(void *value, const char *text)
{
	struct sampling *sampling = value;

	sampling->freq_hz = 0;
	return parse_count(text, INT64_MAX, &sampling->period);
}

/* bpftrace's -c takes a command. */
struct error *sampling__parse_period(void *sampling, const char *text)
{
	struct error *err = parse_period(sampling, text);

	if (!isalpha((u8)text[0]) && text[0] != '.' && text[0] != '/')
		return err;
	return error__hint(err, "a command to run goes last, without quotes: -- %s", text);
}

static struct error *parse_stack_size(void *value, const char *text)
{
	struct sampling *sampling = value;
	u64 size;

	TRY(parse_count(text, MAX_STACK_SIZE, &size));
	sampling->stack_size = round_up(size, sizeof(u64));
	return NULL;
}

static struct error *parse_max_stack(void *value, const char *text)
{
	struct sampling *sampling = value;
	u64 frames;

	TRY(parse_count(text, UINT16_MAX, &frames));
	sampling->max_stack = frames;
	return NULL;
}

struct error *sampling__parse_call_graph(void *value, const char *text)
{
	static const struct word modes[] = {
		{ "fp", CALL_GRAPH_FP },   { "dwarf", CALL_GRAPH_DWARF }, { "lbr", CALL_GRAPH_LBR },
		{ "bpf", CALL_GRAPH_BPF }, { "no", CALL_GRAPH_NONE },     { NULL, 0 },
	};
	__autofree char *copy = xstrdup(text);
	struct sampling *sampling = value;
	char *size = copy;
	u64 mode = 0;

	TRY(look_up(modes, text__trim(strsep(&size, ",")), &mode));
	sampling->call_graph = mode;
	if (!size)
		return NULL;
	if (mode == CALL_GRAPH_BPF)
		return error__new(EINVAL, "bpf takes no size: it follows up to 1024 frames");
	if (mode == CALL_GRAPH_DWARF)
		return parse_stack_size(sampling, text__trim(size));
	return parse_max_stack(sampling, text__trim(size));
}

struct error *sampling__parse_clock(void *value, const char *text)
{
	static const struct word clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
		{ NULL, 0 },
	};
	struct sampling *sampling = value;
	u64 clock;

	if (strncasecmp(text, "clock_", strlen("clock_")) == 0)
		text += strlen("clock_");
	if (!text__to_u64(text, &clock))
		TRY(look_up(clocks, text, &clock));
	sampling->use_clock = true;
	sampling->clock = (clockid_t)clock;
	return NULL;
}

struct error *sampling__parse_branches(void *value, const char *text)
{
	static const struct word types[] = {
		{ "any", PERF_SAMPLE_BRANCH_ANY },
		{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
		{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
		{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
		{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
		{ "call", PERF_SAMPLE_BRANCH_CALL },
		{ "cond", PERF_SAMPLE_BRANCH_COND },
		{ "u", PERF_SAMPLE_BRANCH_USER },
		{ "k", PERF_SAMPLE_BRANCH_KERNEL },
		{ "hv", PERF_SAMPLE_BRANCH_HV },
		{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
		{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
		{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
		{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
		{ NULL, 0 },
	};
	struct sampling *sampling = value;
	STRLIST(names);

	strlist__split(&names, text ?: "", ",");
	array__for_each(name, &names) {
		u64 type = 0;

		TRY(look_up(types, *name, &type));
		sampling->branch_types |= type;
	}
	if (!(sampling->branch_types &
	      ~(u64)(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_TYPE_SAVE)))
		sampling->branch_types |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

#define VALUE_TERM(key, parse)       \
	{                            \
		key, parse, 0, false \
	}
#define FLAG_TERM(key, member, value)                               \
	{                                                           \
		key, NULL, offsetof(struct sampling, member), value \
	}

static const struct sampling_term {
	const char *key;
	struct error *(*parse)(void *sampling, const char *text);
	size_t flag_offset;
	bool flag_value;
} terms[] = {
	VALUE_TERM("period", parse_period),
	VALUE_TERM("freq", sampling__parse_freq),
	VALUE_TERM("call-graph", sampling__parse_call_graph),
	VALUE_TERM("stack-size", parse_stack_size),
	VALUE_TERM("max-stack", parse_max_stack),
	VALUE_TERM("branch_type", sampling__parse_branches),
	FLAG_TERM("inherit", no_inherit, false),
	FLAG_TERM("no-inherit", no_inherit, true),
	FLAG_TERM("overwrite", overwrite, true),
	FLAG_TERM("no-overwrite", overwrite, false),
};

static const struct sampling_term *find_term(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (strcasecmp(key, terms[i].key) == 0)
			return &terms[i];
	}
	return NULL;
}

bool sampling__knows_term(const char *key)
{
	return find_term(key) != NULL;
}

struct error *sampling__set_term(struct sampling *sampling, const struct event_term *term)
{
	const struct sampling_term *known = find_term(term->key);
	bool on = true;

	if (known->parse && !term->value)
		return error__new(EINVAL, "term '%s' needs a value after '='", term->key);
	if (known->parse)
		return error__wrap(known->parse(sampling, term->value), "term '%s'", term->key);
	if (term->value && !text__to_bool(term->value, &on))
		return error__new(EINVAL, "term '%s' takes 0 or 1, not '%s'", term->key,
				  term->value);
	*((bool *)sampling + known->flag_offset) = on == known->flag_value;
	return NULL;
}

struct error *sampling__unknown_term(const char *key, bool has_rate, const char *others)
{
	struct error *err = error__new(EINVAL, "there is no term '%s' here", key);
	NEAR_NAMES(near, key);
	STRBUF(keys);

	for (size_t i = 0; i < ARRAY_SIZE(terms); i++) {
		if (!has_rate && (streq(terms[i].key, "period") || streq(terms[i].key, "freq")))
			continue;
		near_names__offer(&near, terms[i].key);
		strbuf__add_item(&keys, ", ", terms[i].key);
	}
	return error__hint(near_names__hint(&near, err), "the terms are %s, %s", keys.data, others);
}

static void set_rate(const struct sampling *sampling, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	bool each_hit = attr->type == PERF_TYPE_TRACEPOINT && !sampling->freq_hz;

	if (evsel__is_bpf_output(evsel)) {
		attr->sample_period = 1;
	} else if (sampling->period || each_hit) {
		attr->sample_period = sampling->period ?: 1;
	} else {
		attr->freq = 1;
		attr->sample_freq = min(sampling->freq_hz ?: DEFAULT_FREQ_HZ, max_freq_hz());
		if (attr->sample_freq < sampling->freq_hz)
			pr_warning(
				"'%s' samples at %llu Hz, the limit in kernel.perf_event_max_sample_rate",
				evsel->name, attr->sample_freq);
	}
	if (evsel__is_clock(evsel) && evsel__clock_period_ns(evsel) < MIN_CLOCK_PERIOD_NS) {
		attr->freq = 0;
		attr->sample_period = MIN_CLOCK_PERIOD_NS;
		pr_warning("'%s' samples every %d ns, the shortest period of the kernel's timer",
			   evsel->name, MIN_CLOCK_PERIOD_NS);
	}
}

static void set_contents(const struct sampling *sampling, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	bool has_record = attr->type == PERF_TYPE_TRACEPOINT || evsel__is_bpf_output(evsel);

	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (has_record || sampling->with_raw)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	/* With PERF_SAMPLE_PERIOD, a software event samples every hit, whatever its period is. */
	if (attr->freq || sampling->with_period || (has_record && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (sampling->with_cpu)
		attr->sample_type |= PERF_SAMPLE_CPU;
	if (sampling->with_address)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (sampling->branch_types && !has_record) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = sampling->branch_types;
	}
}

static struct error *set_call_graph(const struct sampling *sampling, struct perf_event_attr *attr)
{
	if (sampling->call_graph == CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_max_stack = sampling->max_stack;
	if (sampling->call_graph == CALL_GRAPH_FP && arch__link_reg() != NO_REG) {
		/* A chain skips the caller of a leaf, and perf restores it from this register. */
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = arch__perf_reg_bit(arch__link_reg());
	} else if (sampling->call_graph == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = arch__perf_user_regs();
		attr->sample_stack_user = sampling->stack_size ?: DEFAULT_STACK_SIZE;
		attr->exclude_callchain_user = 1;
	} else if (sampling->call_graph == CALL_GRAPH_BPF) {
		attr->exclude_callchain_user = 1;
	} else if (sampling->call_graph == CALL_GRAPH_LBR) {
		if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
			return error__hint(
				error__new(EOPNOTSUPP, "only hardware events have LBR call graphs"),
				"give this event the term call-graph=fp or call-graph=dwarf");
		if (attr->branch_sample_type)
			return error__new(
				EINVAL, "the LBR cannot hold both a call graph and branch records");
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
	return NULL;
}

static struct error *set_modifiers(const char *modifiers, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	const char *refused = strpbrk(modifiers, "SWb");
	unsigned int precision = 0;

	if (refused)
		return error__new(EOPNOTSUPP, "the modifier '%c' is not supported", *refused);
	if (strpbrk(modifiers, "ukh")) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	} else {
		attr->exclude_guest = attr->type < PERF_TYPE_MAX;
		evsel->may_include_guest = true;
	}
	attr->exclude_idle = strchr(modifiers, 'I') != NULL;
	attr->pinned = strchr(modifiers, 'D') != NULL;
	attr->exclusive = strchr(modifiers, 'e') != NULL;

	for (const char *at = modifiers; *at; at++)
		precision += *at == 'p';
	if (precision > MAX_PRECISION)
		return error__new(EINVAL, "at most %d 'p' modifiers make sense", MAX_PRECISION);
	attr->precise_ip = strchr(modifiers, 'P') ? MAX_PRECISION : precision;
	evsel->least_precision = precision;
	return NULL;
}

struct error *sampling__apply(const struct sampling *sampling, const char *modifiers,
			      struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;

	attr->inherit = !sampling->no_inherit;
	attr->write_backward = sampling->overwrite;
	attr->use_clockid = sampling->use_clock;
	attr->clockid = sampling->clock;
	/* A program can write only to an event that is active where it runs, and not inherited. */
	if (evsel__is_bpf_output(evsel)) {
		evsel->reach = EVSEL_ALL_CPUS;
		attr->inherit = 0;
	}
	set_rate(sampling, evsel);
	set_contents(sampling, evsel);
	TRY(set_call_graph(sampling, attr));
	return set_modifiers(modifiers, evsel);
}
