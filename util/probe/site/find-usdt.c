// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/find-usdt.h"

#include <fnmatch.h>

#include "arch/operand.h"
#include "base/log.h"
#include "base/near.h"

bool usdt__is_marker(const struct point_spec *point, const struct sdt_note *note)
{
	/* perf calls the provider "libc" "sdt_libc". */
	const char *bare = text__after(point->provider, "sdt_") ?: point->provider;

	return fnmatch(point->marker, note->name, 0) == 0 &&
	       (fnmatch(point->provider, note->provider, 0) == 0 ||
		fnmatch(bare, note->provider, 0) == 0);
}

static bool is_excluded(const struct strlist *excluded, const struct sdt_note *note)
{
	__autofree char *name = xasprintf("%s:%s", note->provider, note->name);

	for (size_t i = 0; excluded && i < excluded->nr; i++) {
		if (fnmatch(excluded->v[i], name, 0) == 0)
			return true;
	}
	return false;
}

void usdt__offer_markers(const struct sdt_notes *notes, struct near_names *near)
{
	array__for_each(note, notes) {
		__autofree char *full = xasprintf("%%%s:%s", note->provider, note->name);
		__autofree char *bare = xasprintf("%%%s", note->name);

		near_names__offer(near, full);
		near_names__offer(near, bare);
	}
}

static struct error *explain_missing(const struct binary *binary, const struct point_spec *point,
				     const struct sdt_notes *notes)
{
	__autofree char *typed = streq(point->provider, "*") ? xasprintf("%%%s", point->marker) :
							       xstrdup(point->text);
	NEAR_NAMES(near, typed);
	struct error *err;

	if (!notes->nr)
		return error__new(ENOENT, "%s has no USDT markers", binary->title);
	usdt__offer_markers(notes, &near);
	err = near_names__hint(
		&near, error__new(ENOENT, "%s has no marker '%s'", binary->title, point->text));
	return error__hint(err, "'perf-bpf probe -x FILE -F %%\\*' lists the markers");
}

/*
 * The kernel knows a semaphore by its file offset, and raises it in the first writable mapping of
 * that page. lld can put the end of one writable segment and the start of the next in one page.
 */
static bool is_semaphore_shadowed(const struct elf_file *file, u64 addr)
{
	u64 page_size = sysconf(_SC_PAGESIZE), off;

	if (!addr || !elf_file__addr_to_off(file, addr, &off))
		return false;
	array__for_each(load, &file->loads) {
		if ((load->p_flags & PF_W) && load->p_filesz &&
		    load->p_offset / page_size <= off / page_size &&
		    off < round_up(load->p_offset + load->p_filesz, page_size))
			return load->p_vaddr - load->p_offset != addr - off;
	}
	return false;
}

static void warn_of_semaphores(const struct binary *binary, const struct binary_sites *sites)
{
	array__for_each(site, &sites->list) {
		if (!is_semaphore_shadowed(binary->dso->file, site->marker->semaphore_addr))
			continue;
		error__warn(error__hint(
			error__new(
				ENOTSUP,
				"%s is missed in processes that start from now on: its semaphore's page is mapped twice, and the kernel raises the wrong copy",
				site->label),
			"attach with -p once the process runs, or link with -z separate-loadable-segments"));
		return;
	}
}

struct error *usdt__find_sites(struct binary *binary, const struct binary_query *query,
			       struct binary_sites *sites)
{
	const struct point_spec *point = query->point;
	bool has_match = false;

	if (binary->kind != BINARY_USER)
		return error__hint(
			error__new(EINVAL, "'%s' is a USDT marker, which the kernel does not have",
				   point->text),
			"name the program or library that has it, with -x FILE");
	if (!sites->notes.nr)
		TRY(sdt_notes__read(binary->dso->file, &sites->notes));
	array__for_each(note, &sites->notes) {
		__autofree char *where = NULL;
		struct binary_site *site;

		/* The linker leaves the notes of code that it has thrown away. */
		if (!usdt__is_marker(point, note) || !binary__is_code(binary, note->addr))
			continue;
		has_match = true;
		if (is_excluded(query->excluded, note))
			continue;
		site = binary_sites__add(sites, binary, note->addr);
		where = site->label;
		site->label = xasprintf("%%%s:%s (%s)", note->provider, note->name, where);
		site->marker = note;
		site->has_entry_regs = false;
	}
	warn_of_semaphores(binary, sites);
	return has_match ? NULL : explain_missing(binary, point, &sites->notes);
}

void usdt__list_args(const struct sdt_note *marker, struct strlist *args)
{
	const char *at = marker->args;

	while (*(at += strspn(at, " "))) {
		const char *start = at;
		bool in_brackets = false;

		for (; *at && (*at != ' ' || in_brackets); at++)
			in_brackets = *at == ARCH_OPERAND_OPEN ||
				      (in_brackets && *at != ARCH_OPERAND_CLOSE);
		array__add(args, xstrndup(start, at - start));
	}
}

/* "-4" is signed, "4" unsigned, and "8f" the bits of a floating-point number. */
static bool parse_size(char *text, struct value_type *type)
{
	bool is_float = text__ends_with(text, "f");
	u64 size;

	if (is_float)
		text[strlen(text) - 1] = '\0';
	if (!text__to_u64(text + (*text == '-'), &size) || !size || size > 8 || (size & (size - 1)))
		return false;
	*type = (struct value_type){ .kind = is_float     ? VALUE_HEX :
					     *text == '-' ? VALUE_SIGNED :
							    VALUE_UNSIGNED,
				     .size = size };
	return true;
}

/* The compiler's own labels, such as .LANCHOR0, are in no symbol table. */
static struct error *fetch_in_page(const struct binary *binary, u64 site_addr,
				   const struct asm_operand *operand, u32 size, struct fetch *fetch)
{
	const struct symbol *function = symtab__function_at(binary->symtab, site_addr);
	struct code_span code = { .addr = function ? function->addr : site_addr };
	s64 offset = -1;

	code.bytes = binary__code(binary, code.addr, &code.size);
	if (function && function->size)
		code.size = min(code.size, (size_t)function->size);
	if (code.bytes)
		offset = arch__find_offset_in_page(code, site_addr, operand->base);
	if (offset < 0)
		return error__new(
			ENOENT,
			"it is at '%s', which the symbol table does not give; build with -DSTAP_SDT_ARG_CONSTRAINT=nr, which puts arguments in registers",
			operand->symbol);
	fetch__add(fetch, FETCH_REG, operand->base);
	fetch__add_read(fetch, true, offset, size);
	return NULL;
}

static bool has_object(const struct binary *binary, const char *name)
{
	const struct symbol *symbol;
	__cleanup(error__deletep) struct error *err = binary__find_object(binary, name, &symbol);

	return !err;
}

static struct error *fetch_sum(const struct binary *binary, u64 site_addr,
			       const struct asm_operand *operand, u32 size, struct fetch *fetch)
{
	const struct symbol *symbol;
	size_t nr_terms = 0;

	if (operand->symbol) {
		TRY(binary__find_object(binary, operand->symbol, &symbol));
		TRY(binary__fetch_addr(binary, site_addr, symbol->addr, fetch));
		nr_terms++;
	}
	if (operand->base != NO_REG && !operand->base_is_page) {
		fetch__add(fetch, FETCH_REG, operand->base);
		nr_terms++;
	}
	if (operand->index != NO_REG) {
		fetch__add(fetch, FETCH_REG, operand->index);
		if (operand->index_bits)
			fetch__add_extract(fetch, 0, operand->index_bits, operand->is_index_signed);
		fetch__add_with(fetch, FETCH_MUL, operand->scale);
		nr_terms++;
	}
	for (size_t i = 1; i < nr_terms; i++)
		fetch__add(fetch, FETCH_ADD, 0);

	if (!nr_terms)
		fetch__add(fetch, FETCH_CONST, operand->displacement);
	else if (operand->displacement && !operand->in_memory)
		fetch__add_with(fetch, FETCH_ADD, operand->displacement);
	if (operand->in_memory)
		fetch__add_read(fetch, true, nr_terms ? operand->displacement : 0, size);
	return NULL;
}

static struct error *fetch_operand(const struct binary *binary, u64 site_addr,
				   const struct asm_operand *operand, struct value_type type,
				   struct fetch *fetch)
{
	if (operand->base_is_page && !has_object(binary, operand->symbol))
		TRY(fetch_in_page(binary, site_addr, operand, type.size, fetch));
	else
		TRY(fetch_sum(binary, site_addr, operand, type.size, fetch));
	fetch__add_extract(fetch, operand->first_bit, operand->first_bit ? 8 : 8 * type.size,
			   type.kind == VALUE_SIGNED);
	return NULL;
}

void usdt__find_value(const struct binary *binary, const struct sdt_note *marker, size_t number,
		      struct source_value *value, struct value_style *style)
{
	__cleanup(error__deletep) struct error *err = NULL;
	struct asm_operand operand = { 0 };
	char *text, *at;
	STRLIST(args);

	usdt__list_args(marker, &args);
	value->status = VALUE_UNKNOWN;
	if (number > args.nr) {
		fetch__set_missing(&value->fetch, "the marker has %zu argument%s", args.nr,
				   args.nr == 1 ? "" : "s");
		return;
	}
	text = args.v[number - 1];
	at = strchr(text, '@');
	value->type = (struct value_type){ .kind = VALUE_HEX, .size = 8 };
	if (at) {
		*at = '\0';
		if (!parse_size(text, &value->type))
			err = error__new(EINVAL, "its size, '%s', is not that of an integer", text);
		else if (style && value->type.kind == VALUE_HEX)
			value_style__set_float(style, value->type.size);
		text = at + 1;
	}
	err = err                                         ?:
		      arch__parse_operand(text, &operand) ?:
		      fetch_operand(binary, marker->addr, &operand, value->type, &value->fetch);
	free(operand.symbol);
	value->status = err ? VALUE_UNAVAILABLE : VALUE_FOUND;
	if (err)
		fetch__set_missing(&value->fetch, "%s", err->message);
}
