// SPDX-License-Identifier: GPL-2.0-only
/* BPF objects, up to where libbpf takes over, and data printed by their types. */
#include <bpf/libbpf.h>
#include <fcntl.h>

#include "base/btf.h"
#include "base/file.h"
#include "fuzz.h"
#include "loader/asm/verifier-log.h"
#include "loader/image/by-name.h"
#include "loader/image/core-records.h"
#include "loader/image/libbpf-log.h"
#include "loader/image/prepare.h"
#include "loader/image/user-core.h"
#include "loader/image/variable.h"
#include "print/btf-value.h"
#include "probe/resolver.h"
#include "probe/types/object-types.h"

#define MAX_TYPES_TRIED 64

static void relocate(struct image *image)
{
	__cleanup(core_records__release) struct core_records records = { 0 };

	core_records__read(&records, image);
	array__for_each(record, &records.list) {
		NEAR_NAMES(near, "member");
		struct core_answer answer = core_access__ask(&record->access, records.btf,
							     record->access.root_id, &near);

		if (answer.exists)
			succeeds(core_record__patch(record, image, answer.value));
		else
			core_record__poison(record, image);
	}
	if (records.list.nr)
		core_records__drop_done(&records, image);
}

FUZZ_TARGET(object, FUZZ_ELF)
{
	__cleanup(image__release) struct image image = { 0 };

	libbpf_set_print(NULL);
	strbuf__add(&image.bytes, data, size);
	if (succeeds(image__prepare(&image)))
		relocate(&image);
}

FUZZ_TARGET(recordtype, FUZZ_ELF)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	NEAR_NAMES(near, "args");
	STRBUF(copy);
	u32 id;

	strbuf__add(&copy, data, size);
	if (succeeds(object_types__find_struct(copy.data, copy.len, "args", &near, btf, &id)))
		REQUIRE(!id || btf_is_struct(btf__type_by_id(btf, id)));
}

/* Its types are looked up in the program that its sections name. */
FUZZ_TARGET(core, FUZZ_ELF)
{
	__cleanup(probe_resolver__deletep) struct probe_resolver *resolver =
		probe_resolver__new(&(struct probe_resolver_opts){ .offline = true });
	__cleanup(image__release) struct image image = { 0 };
	STRBUF(program);

	libbpf_set_print(NULL);
	REQUIRE(succeeds(file__read(AT_FDCWD, fuzz__fixture("program"), SIZE_MAX, &program)));
	fuzz__serve("/program", program.data, program.len);
	strbuf__add(&image.bytes, data, size);
	if (succeeds(image__prepare(&image)))
		succeeds(user_core__relocate(&image, NULL, resolver));
}

static void print_value(const struct btf_value *value, bool json)
{
	STRBUF(below);
	STRBUF(out);
	const struct btf_printer printer = { .out = &out, .json = json, .below = &below };

	btf_value__print(value, &printer);
	btf_value__print_members(value, &printer);
	fuzz__require_plain(out.data, out.len);
}

/* The input is the types, and also the data. */
FUZZ_TARGET(btf, FUZZ_BYTES)
{
	__cleanup(btf__freep) struct btf *btf = NULL;

	libbpf_set_print(NULL);
	btf = btf__new(data, size);
	for (u32 id = 1; btf && id < min(btf__type_cnt(btf), (u32)MAX_TYPES_TRIED); id++) {
		__cleanup(by_name__release) struct by_name by_name = { 0 };
		const struct btf_type *type = btf__type_by_id(btf, id);
		size_t value_size = min((size_t)btf__resolve_size(btf, id), size);
		const struct btf_value value = {
			btf, id, data + size - value_size, value_size, 0, 0
		};

		if (btf_is_func(type)) {
			succeeds(by_name__read(&by_name, btf,
					       btf__name_by_offset(btf, type->name_off) ?: "",
					       id % 2));
		} else {
			print_value(&value, size % 2);
			btf_value__weight(&value);
		}
	}
}

FUZZ_TARGET(verifier, FUZZ_TEXT)
{
	CODE(code);

	emit_return(&code.insns, 0);
	REQUIRE(!succeeds(verifier_log__explain(data, &code, NULL)));
}

static __printf(1, 2) void warn_as_libbpf(const char *fmt, ...)
{
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	va_list args;

	va_start(args, fmt);
	print(LIBBPF_WARN, fmt, args);
	va_end(args);
}

FUZZ_TARGET(libbpflog, FUZZ_TEXT)
{
	__cleanup(image__release) struct image image = { 0 };

	strlist__split(&image.sections, ".text exec=ls;main", " ");
	libbpf_log__begin();
	warn_as_libbpf("%s", data);
	REQUIRE(!succeeds(libbpf_log__error(&image, "cannot load")));
}

/* NAME=VALUE, for a variable of sources/variables.bpf.c. */
FUZZ_TARGET(variable, FUZZ_TEXT)
{
	__autofree char *name = xstrndup(data, strcspn(data, "="));
	static struct bpf_object *object;

	libbpf_set_print(NULL);
	object = object ?: bpf_object__open_file(fuzz__fixture("variables.o"), NULL);
	REQUIRE(object);
	succeeds(variable__set(object, name, strchr(data, '=') ? strchr(data, '=') + 1 : ""));
}
