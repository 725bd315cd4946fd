// SPDX-License-Identifier: GPL-2.0-only
#include "print/symbolizer.h"

#include "print/text.h"
#include "profile/counter.h"
#include "symbol/demangle.h"

void symbolizer__release(struct symbolizer *symbolizer)
{
	free(take_ptr(symbolizer->demangled));
}

static struct code_name name_frame(struct symbolizer *symbolizer, struct frame frame,
				   struct code_address at)
{
	static const struct naming naming = { .is_live = true };
	const struct code_point point = { frame, at.pid, at.time_ns, at.is_return };
	const struct resolved_frame *found;
	struct code_name name = { .offset = at.addr };

	machine__resolve(symbolizer->machine, &point, &naming, &found);
	if (found->kind == FRAME_ADDRESS || found->kind == FRAME_RUNTIME) {
		const char *module = found->kind == FRAME_RUNTIME ? found->runtime_module : "[jit]";

		return found->function ?
			       (struct code_name){ .function = found->function, .module = module } :
			       name;
	}
	if (found->kind == FRAME_KERNEL)
		name.module = "[kernel]";
	else if (found->file)
		name = (struct code_name){ .module = found->file->path, .offset = found->file_off };
	if (!found->function) {
		if (found->file && found->file->dso)
			elf_file__off_to_addr(found->file->dso->file, found->file_off,
					      &name.file_addr);
		return name;
	}
	symbolizer__release(symbolizer);
	symbolizer->demangled = found->function[0] == '_' ? demangle(found->function, false) : NULL;
	return (struct code_name){ .function = symbolizer->demangled ?: found->function,
				   .module = name.module,
				   .offset = found->offset };
}

struct code_name symbolizer__name(struct symbolizer *symbolizer, struct code_address at)
{
	/* Any word may be given as an address, and must not pass for a frame of another kind. */
	if (!frame__is_address(frame__at(at.addr)))
		return (struct code_name){ .offset = at.addr };
	return name_frame(symbolizer, frame__at(at.addr), at);
}

bool symbolizer__file_offset(const struct symbolizer *symbolizer, struct code_address at,
			     u64 *file_off)
{
	const struct code_point point = { frame__at(at.addr), at.pid, at.time_ns, false };

	return machine__locate(symbolizer->machine, &point, file_off);
}

/* Ends the object of a frame. */
static void print_json_name(struct code_name name, bool with_offset, struct strbuf *out)
{
	if (name.function) {
		print__key(out, "function", true);
		print__name(out, name.function, true);
	}
	if (name.function && with_offset) {
		print__key(out, "offset", true);
		print__u64(out, name.offset);
	}
	if (name.module) {
		print__key(out, "module", true);
		print__name(out, name.module, true);
	}
	strbuf__addch(out, '}');
}

static void print_json(struct code_name name, u64 addr, struct strbuf *out)
{
	strbuf__addstr(out, "{\"address\":\"");
	print__hex(out, addr);
	strbuf__addch(out, '"');
	print_json_name(name, true, out);
}

static void print_name(struct code_name name, u64 addr, bool json, struct strbuf *out)
{
	if (json) {
		print_json(name, addr, out);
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

void symbolizer__print(struct symbolizer *symbolizer, struct code_address at, bool json,
		       struct strbuf *out)
{
	print_name(symbolizer__name(symbolizer, at), at.addr, json, out);
}

void symbolizer__print_stack(struct symbolizer *symbolizer, struct code_address at,
			     const u64 *frames, size_t nr, bool json, struct strbuf *out)
{
	const char *separator = json ? "" : "\n\t";

	if (json)
		strbuf__addch(out, '[');
	at.is_return = false;
	for (size_t i = 0; i < nr; i++) {
		struct frame frame = frame__unpack((const __u64 *)frames + i, nr - i);

		at.addr = frames[i];
		if (at.addr >= (u64)PERF_CONTEXT_MAX) {
			at.is_return = false;
			continue;
		}
		strbuf__addstr(out, separator);
		if (frame__is_of_known_runtime(frame)) {
			print_name(name_frame(symbolizer, frame, at), at.addr, json, out);
			i += frame__nr_words(frame) - 1;
		} else {
			symbolizer__print(symbolizer, at, json, out);
		}
		separator = json ? "," : separator;
		at.is_return = true;
	}
	if (json)
		strbuf__addch(out, ']');
}

static struct code_name name_in_report(const struct report *report, u32 index)
{
	const struct report_frame *frame = &report->frames.v[index];
	const struct report_module *module = &report->modules.v[frame->module];
	const char *const modules[] = {
		[MODULE_FILE] = module->path,
		[MODULE_KERNEL] = "[kernel]",
		[MODULE_JIT] = "[jit]",
	};

	return (struct code_name){ .function = frame->name,
				   .module = modules[module->kind],
				   .offset = frame->offset };
}

void symbolizer__print_id(struct symbolizer *symbolizer, u64 id, bool with_offsets, bool json,
			  struct strbuf *out)
{
	__autoarray struct frame_list frames = { 0 };
	const struct report *report =
		symbolizer->stacks ? stack_counter__name(symbolizer->stacks, id, &frames) : NULL;

	if (!report) {
		strbuf__addstr(out, json ? "null" : "\n\t[lost]");
		return;
	}
	strbuf__addstr(out, json ? "[" : "");
	array__for_each(index, &frames) {
		struct code_name name = name_in_report(report, *index);

		name.offset = with_offsets ? name.offset : 0;
		strbuf__addstr(out, !json ? "\n\t" : index > frames.v ? ",{" : "{");
		if (json)
			print_json_name(name, with_offsets && name.module, out);
		else
			print_name(name, 0, false, out);
	}
	strbuf__addstr(out, json ? "]" : "");
}
