// SPDX-License-Identifier: GPL-2.0-only
#include "print/symbolizer.h"

#include <sys/mman.h>

#include "base/clock.h"
#include "data/synthesize.h"
#include "machine/jit-map.h"
#include "machine/spaces.h"
#include "print/text.h"
#include "symbol/demangle.h"

/* How often, at most, a list of names that lacks one is read again. */
#define KERNEL_REREAD_MS 10000
#define JIT_REREAD_MS 1000
/* How often a file is checked for having been written to. */
#define FILE_CHECK_MS 100

struct jit_process {
	struct jit_map map;
	u64 read_ms;
	UT_hash_handle hh;
};

struct symbolizer {
	struct spaces spaces;
	struct mapped_file *binaries;
	struct jit_process *jits;

	struct kallsyms kallsyms;
	struct symtab kernel;
	u64 kernel_read_ms; /* 0 until it is read */

	char *demangled;
};

struct symbolizer *symbolizer__new(void)
{
	return xzalloc(sizeof(struct symbolizer));
}

static void drop_jits(struct symbolizer *symbolizer)
{
	struct jit_process *jit = symbolizer->jits, *next;

	HASH_CLEAR(hh, symbolizer->jits);
	for (; jit; jit = next) {
		next = jit->hh.next;
		jit_map__release(&jit->map);
		free(jit);
	}
}

/* Drops those that are not marked, and clears the marks. */
static void sweep_binaries(struct symbolizer *symbolizer)
{
	struct mapped_file *binary = symbolizer->binaries, *next;

	HASH_CLEAR(by_id, symbolizer->binaries);
	for (; binary; binary = next) {
		next = binary->by_id.next;
		if (!binary->is_mapped) {
			mapped_file__delete(binary);
			continue;
		}
		binary->is_mapped = false;
		HASH_ADD(by_id, symbolizer->binaries, id, sizeof(binary->id), binary);
	}
}

void symbolizer__delete(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	spaces__release(&symbolizer->spaces);
	sweep_binaries(symbolizer);
	drop_jits(symbolizer);
	symtab__release(&symbolizer->kernel);
	kallsyms__release(&symbolizer->kallsyms);
	free(symbolizer->demangled);
	free(symbolizer);
}

void symbolizer__forget(struct symbolizer *symbolizer, u64 before_ns)
{
	spaces__compact(&symbolizer->spaces, before_ns);
	sweep_binaries(symbolizer);
	drop_jits(symbolizer);
}

/* The file is opened at once, while its process and its path are likely to be there. */
static struct mapped_file *find_binary(struct symbolizer *symbolizer,
				       const struct mmap2_record *record)
{
	const struct task_mapping map = { .start = record->start,
					  .end = record->start + record->len,
					  .path = record->path };
	struct file_id id;
	struct mapped_file *binary;

	/* It is hashed byte by byte. */
	memset(&id, 0, sizeof(id));
	id.inode = record->inode;
	id.major = record->major;
	id.minor = record->minor;
	if (!id.inode && !(streq(record->path, VDSO_NAME) && record->start > UINT32_MAX))
		return NULL;
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each byte is set */
	HASH_FIND(by_id, symbolizer->binaries, &id, sizeof(id), binary);
	if (!binary) {
		binary = mapped_file__new(&id, record->path);
		HASH_ADD(by_id, symbolizer->binaries, id, sizeof(id), binary);
	}
	if (id.inode && binary->fd < 0 && !binary->is_loaded)
		mapped_file__open(binary, (pid_t)record->pid, &map);
	return binary;
}

void symbolizer__note(struct symbolizer *symbolizer, const struct perf_event_header *record,
		      const struct evsel *evsel)
{
	const struct mmap2_record *map = (const void *)record;
	const struct fork_record *fork = (const void *)record;
	const struct comm_record *comm = (const void *)record;
	struct sample who;

	record__parse_ending(&who, record, &evsel->attr);
	if (record->type == PERF_RECORD_MMAP2 && (map->prot & PROT_EXEC))
		spaces__map(&symbolizer->spaces, (pid_t)map->pid, who.time_ns,
			    &(struct space_mapping){ map->start, map->start + map->len,
						     map->file_off, find_binary(symbolizer, map) });
	else if (record->type == PERF_RECORD_FORK && fork->pid != fork->ppid &&
		 !(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		spaces__fork(&symbolizer->spaces, (pid_t)fork->pid, who.time_ns, (pid_t)fork->ppid);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		spaces__exec(&symbolizer->spaces, (pid_t)comm->pid, who.time_ns);
}

static const struct symbol *kernel_symbol(struct symbolizer *symbolizer, u64 addr)
{
	const struct symbol *symbol = symtab__function_at(&symbolizer->kernel, addr);

	if (symbol || (symbolizer->kernel_read_ms &&
		       clock__now_ms() < symbolizer->kernel_read_ms + KERNEL_REREAD_MS))
		return symbol;
	symtab__release(&symbolizer->kernel);
	kallsyms__release(&symbolizer->kallsyms);
	error__warn(kallsyms__read(&symbolizer->kallsyms));
	symtab__add_kallsyms(&symbolizer->kernel, &symbolizer->kallsyms, "*");
	symbolizer->kernel_read_ms = clock__now_ms();
	return symtab__function_at(&symbolizer->kernel, addr);
}

static const char *jit_name(struct symbolizer *symbolizer, pid_t pid, u64 addr)
{
	struct jit_process *jit;
	const char *name;

	HASH_FIND_INT(symbolizer->jits, &pid, jit);
	if (!jit) {
		jit = xzalloc(sizeof(*jit));
		jit_map__init(&jit->map, pid, 0);
		jit->read_ms = clock__now_ms();
		HASH_ADD_INT(symbolizer->jits, map.pid, jit);
	}
	name = jit_map__find(&jit->map, addr);
	if (name || clock__now_ms() < jit->read_ms + JIT_REREAD_MS)
		return name;
	jit->read_ms = clock__now_ms();
	jit_map__forget_symbols(&jit->map);
	return jit_map__find(&jit->map, addr);
}

static struct dso *current_dso(struct mapped_file *binary)
{
	u64 now_ms = clock__now_ms();

	if (binary->is_loaded && now_ms >= binary->used_ms + FILE_CHECK_MS) {
		binary->used_ms = now_ms;
		binary->is_loaded = !mapped_file__has_changed(binary);
	}
	if (!binary->is_loaded) {
		dso__delete(take_ptr(binary->dso));
		mapped_file__read(binary);
		binary->is_loaded = true;
	}
	return binary->dso;
}

static void set_function(struct symbolizer *symbolizer, const struct symbol *symbol, u64 addr,
			 struct code_name *name)
{
	if (!symbol)
		return;
	free(symbolizer->demangled);
	symbolizer->demangled = symbol->name[0] == '_' ? demangle(symbol->name, false) : NULL;
	name->function = symbolizer->demangled ?: symbol->name;
	name->offset = addr - symbol->addr;
}

struct code_name symbolizer__name(struct symbolizer *symbolizer, struct code_address at)
{
	struct code_name name = { .offset = at.addr };
	u64 inside = at.addr - at.is_return, addr;
	const struct space_mapping *map;
	struct dso *dso;

	if ((s64)at.addr < 0) {
		name.module = "[kernel]";
		set_function(symbolizer, kernel_symbol(symbolizer, inside), at.addr, &name);
		return name;
	}
	map = spaces__find(&symbolizer->spaces, at.pid, at.time_ns, inside);
	if (!map)
		return name;
	if (!map->binary) {
		name.function = jit_name(symbolizer, at.pid, inside);
		return name.function ? (struct code_name){ name.function, "[jit]", 0 } : name;
	}
	name.module = map->binary->path;
	name.offset = at.addr - map->start + map->file_off;
	dso = current_dso(map->binary);
	if (dso && elf_file__off_to_addr(dso->file, name.offset - at.is_return, &addr))
		set_function(symbolizer, symtab__function_at(dso__symtab(dso), addr),
			     addr + at.is_return, &name);
	return name;
}

bool symbolizer__file_offset(const struct symbolizer *symbolizer, struct code_address at,
			     u64 *file_off)
{
	const struct space_mapping *map =
		spaces__find(&symbolizer->spaces, at.pid, at.time_ns, at.addr);

	if (map)
		*file_off = at.addr - map->start + map->file_off;
	return map && map->binary;
}

static void print_json(struct code_name name, u64 addr, struct strbuf *out)
{
	strbuf__addstr(out, "{\"address\":\"");
	print__hex(out, addr);
	strbuf__addch(out, '"');
	if (name.function) {
		print__key(out, "function", true);
		print__name(out, name.function, true);
		print__key(out, "offset", true);
		print__u64(out, name.offset);
	}
	if (name.module) {
		print__key(out, "module", true);
		print__name(out, name.module, true);
	}
	strbuf__addch(out, '}');
}

void symbolizer__print(struct symbolizer *symbolizer, struct code_address at, bool json,
		       struct strbuf *out)
{
	struct code_name name = symbolizer__name(symbolizer, at);

	if (json) {
		print_json(name, at.addr, out);
		return;
	}
	if (!name.function)
		print__hex(out, name.offset);
	else
		print__name(out, name.function, false);
	if (name.function && name.offset) {
		strbuf__addch(out, '+');
		print__u64(out, name.offset);
	}
	if (name.module) {
		strbuf__addstr(out, " (");
		print__name(out, basename(name.module), false);
		strbuf__addch(out, ')');
	}
}

void symbolizer__print_stack(struct symbolizer *symbolizer, struct code_address at,
			     const u64 *frames, size_t nr, bool json, struct strbuf *out)
{
	const char *separator = json ? "" : "\n\t";

	if (json)
		strbuf__addch(out, '[');
	at.is_return = false;
	for (size_t i = 0; i < nr; i++) {
		at.addr = frames[i];
		if (at.addr >= (u64)PERF_CONTEXT_MAX) {
			at.is_return = false;
			continue;
		}
		strbuf__addstr(out, separator);
		symbolizer__print(symbolizer, at, json, out);
		separator = json ? "," : separator;
		at.is_return = true;
	}
	if (json)
		strbuf__addch(out, ']');
}
