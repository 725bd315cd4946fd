// SPDX-License-Identifier: GPL-2.0-only
#include "fuzz.h"

#include <json.h>
#include <stdio.h>

#include "base/text.h"

struct target {
	const char *name;
	enum fuzz_input input;
	fuzz_fn *run;
};

static ARRAY(struct target) targets;
static const struct target *chosen;

void fuzz__register(const char *name, enum fuzz_input input, fuzz_fn *run)
{
	array__add(&targets, { name, input, run });
}

void fuzz__fail(const char *file, int line, const char *what)
{
	void __sanitizer_report_error_summary(const char *summary);

	__sanitizer_report_error_summary(xasprintf("%s:%d: not so: %s", file, line, what));
	abort();
}

bool succeeds(struct error *err)
{
	if (!err)
		return true;
	REQUIRE(*err->message);
	error__delete(err);
	return false;
}

void fuzz__touch(const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		(void)((const volatile u8 *)data)[i];
}

void fuzz__touch_text(const char *text)
{
	if (text)
		fuzz__touch(text, strlen(text));
}

void fuzz__require_plain(const char *text, size_t size)
{
	static const u32 least[] = { 0, 0xa0, 0x800, 0x10000 };

	for (size_t at = 0; at < size;) {
		u32 code = (u8)text[at++],
		    nr_more = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);

		if (!nr_more) {
			REQUIRE((code >= ' ' && code < 0x7f) || code == '\n' || code == '\t');
			continue;
		}
		REQUIRE(code < 0xf8 && nr_more <= size - at);
		code &= 0x3f >> nr_more;
		for (u32 i = 0; i < nr_more; i++, at++) {
			REQUIRE((text[at] & 0xc0) == 0x80);
			code = code << 6 | (text[at] & 0x3f);
		}
		REQUIRE(code >= least[nr_more] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11);
	}
}

void fuzz__require_json(const char *text, size_t size)
{
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *parsed;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	parsed = json_tokener_parse_ex(tokener, text, (int)size);
	REQUIRE(json_object_is_type(parsed, json_type_object));
	json_object_put(parsed);
	json_tokener_free(tokener);
}

const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "malloc_context_size=4:quarantine_size_mb=32";
}

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed);

/* Without a target, the program lists them. */
int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	const char *name = getenv("FUZZ_TARGET");

	unsetenv("DEBUGINFOD_URLS");
	array__for_each(target, &targets) {
		if (!name)
			puts(target->name);
		else if (streq(name, target->name))
			chosen = target;
	}
	if (!chosen)
		exit(name ? error__report(error__new(EINVAL, "there is no target '%s'", name)) : 0);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	__autofree char *copy = chosen->input == FUZZ_TEXT ? xstrndup((const char *)data, size) :
							     xmemdup(data, size);

	chosen->run(copy, chosen->input == FUZZ_TEXT ? strlen(copy) : size);
	fuzz__serve(NULL, NULL, 0);
	return 0;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	if (chosen->input == FUZZ_ELF && size <= max_size && seed % 32 &&
	    fuzz__mutate_elf(data, size, seed))
		return size;
	return LLVMFuzzerMutate(data, size, max_size);
}
