// SPDX-License-Identifier: GPL-2.0-only
/* Profiles that are read back, the names that go into them, and the records of samples. */
#include <json.h>

#include "event/sample.h"
#include "fuzz.h"
#include "machine/jit-map.h"
#include "print/text.h"
#include "report/formats.h"
#include "report/read.h"

typedef void write_fn(const struct report *report, const struct report *before, FILE *out);

static char *written(write_fn *write, const struct report *report, const struct report *before)
{
	size_t size = 0;
	char *text = NULL;
	FILE *out = open_memstream(&text, &size);

	REQUIRE(out);
	write(report, before, out);
	REQUIRE(fclose(out) == 0);
	fuzz__require_plain(text, size);
	return text;
}

static void write_all_forms(const struct report *report, const struct report *before)
{
	__autofree char *svg = written(svg__write, report, before);
	__autofree char *html = written(html__write, report, before);

	free(written(folded__write, report, before));
	free(written(top__write, report, before));
	/* The seeds have this tag in their names. */
	REQUIRE(!strstr(svg, "<evil") && !strstr(html, "<evil"));
}

FUZZ_TARGET(profile, FUZZ_BYTES)
{
	__cleanup(report__deletep) struct report *report = report__new();

	fuzz__serve("input", data, size);
	if (succeeds(report__read(report, "input")))
		write_all_forms(report, size % 2 ? report : NULL);
}

FUZZ_TARGET(perfmap, FUZZ_BYTES)
{
	__cleanup(jit_map__release) struct jit_map map = { .tmp_fd = -1 };
	STRBUF(text);

	strbuf__add(&text, data, size);
	REQUIRE(succeeds(jit_map__parse(&map, strbuf__detach(&text))));
	for (u64 addr = 1; addr; addr <<= 1)
		fuzz__touch_text(jit_map__find(&map, addr));
}

FUZZ_TARGET(escape, FUZZ_TEXT)
{
	__autofree char *escaped = text__escape(data);
	struct json_object *parsed;
	STRBUF(json);
	STRBUF(text);

	fuzz__require_plain(escaped, strlen(escaped));
	REQUIRE(!strchr(escaped, '\n'));
	print__string(&text, data, size, false);
	fuzz__require_plain(text.data, text.len);
	print__string(&json, data, size, true);
	fuzz__require_plain(json.data, json.len);
	parsed = json_tokener_parse(json.data);
	REQUIRE(json_object_is_type(parsed, json_type_string));
	json_object_put(parsed);
}

/* The input is an event's attributes, and then the body of a record. */
FUZZ_TARGET(sample, FUZZ_BYTES)
{
	__autofree struct perf_event_header *record = NULL;
	struct perf_event_attr attr = { .sample_id_all = true };
	struct sample sample;
	u64 words[2];
	STRBUF(again);

	if (size < sizeof(words) || size > RECORD_MAX_SIZE)
		return;
	memcpy(words, data, sizeof(words));
	attr.sample_type = words[0] | PERF_SAMPLE_IDENTIFIER;
	attr.sample_regs_user = words[1];
	size = (size - sizeof(*record)) / 8 * 8;
	record = xmemdup(data + sizeof(*record), size);
	*record = (struct perf_event_header){ PERF_RECORD_SAMPLE, 0, size };
	if (!sample__parse(&sample, record, &attr))
		return;
	fuzz__touch(sample.chain, sample.nr_chain * sizeof(*sample.chain));
	fuzz__touch(sample.raw, sample.raw_size);
	fuzz__touch(sample.branches, sample.nr_branches * sizeof(*sample.branches));
	fuzz__touch(sample.stack, sample.stack_size);
	sample__build(&sample, &attr, &again);
}
