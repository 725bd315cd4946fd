// SPDX-License-Identifier: GPL-2.0-only
#include "probe/fetch/fetch.h"

#include <inttypes.h>

#include "arch/regs.h"
#include "base/text.h"

/* Copied words could otherwise double a description's length at each step. */
#define MAX_DESCRIPTION 512

static const char *const integer_names[][4] = {
	[VALUE_UNSIGNED] = { "u8", "u16", "u32", "u64" },
	[VALUE_SIGNED] = { "s8", "s16", "s32", "s64" },
	[VALUE_HEX] = { "x8", "x16", "x32", "x64" },
};

const char *value_type__name(struct value_type type)
{
	static const char *const string_names[] = {
		[STRING_TO_NUL] = "string", [STRING_COUNTED] = "bytes", [STRING_PATH] = "path",
		[STRING_CGROUP] = "cgroup", [STRING_LIST] = "argv",
	};

	if (value_type__is_string(type))
		return string_names[type.extent];
	return integer_names[type.kind][__builtin_ctz(type.size | 8)];
}

bool value_type__parse(const char *name, struct value_type *type)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(integer_names); kind++) {
		for (size_t log = 0; log < ARRAY_SIZE(integer_names[0]); log++) {
			if (streq(name, integer_names[kind][log])) {
				*type = (struct value_type){ .kind = kind, .size = 1U << log };
				return true;
			}
		}
	}
	return false;
}

struct value_type value_type__merge(struct value_type a, struct value_type b)
{
	if (a.kind != b.kind) {
		a.kind =
			a.kind == VALUE_SIGNED || b.kind == VALUE_SIGNED ? VALUE_SIGNED : VALUE_HEX;
		a.size = sizeof(u64);
	}
	a.size = max(a.size, b.size);
	return a;
}

const char *task_value__name(enum task_value value)
{
	static const char *const names[NR_TASK_VALUES] = {
		[TASK_PID] = "$pid",       [TASK_TID] = "$tid",         [TASK_CPU] = "$cpu",
		[TASK_UID] = "$uid",       [TASK_GID] = "$gid",         [TASK_PPID] = "$ppid",
		[TASK_NOW] = "$now",       [TASK_CGROUP] = "$cgroup",   [TASK_ERRNO] = "$errno",
		[TASK_CALLER] = "$caller", [TASK_CMDLINE] = "$cmdline",
	};

	return names[value];
}

void fetch__add(struct fetch *fetch, enum fetch_code code, s64 value)
{
	array__add(&fetch->ops, { .code = code, .value = value });
}

void fetch__add_read(struct fetch *fetch, bool user_memory, s64 offset, u32 size)
{
	array__add(&fetch->ops,
		   { user_memory ? FETCH_READ_USER : FETCH_READ_KERNEL, size, offset });
}

void fetch__add_with(struct fetch *fetch, enum fetch_code code, s64 value)
{
	if (code == FETCH_MUL && value == 1)
		return;
	fetch__add(fetch, FETCH_CONST, value);
	fetch__add(fetch, code, 0);
}

void fetch__add_check(struct fetch *fetch, enum fetch_code test, s64 value)
{
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__add_with(fetch, test, value);
	fetch__add(fetch, FETCH_CHECK, 0);
}

void fetch__drop_second(struct fetch *fetch)
{
	fetch__add(fetch, FETCH_SWAP, 0);
	fetch__add(fetch, FETCH_DROP, 0);
}

void fetch__add_extract(struct fetch *fetch, u32 first, u32 width, bool is_signed)
{
	if (first + width < 64)
		fetch__add_with(fetch, FETCH_SHL, 64 - first - width);
	if (width < 64)
		fetch__add_with(fetch, is_signed ? FETCH_SAR : FETCH_SHR, 64 - width);
}

void fetch__append(struct fetch *fetch, const struct fetch *other)
{
	if (other->missing_reason && !fetch->missing_reason)
		fetch->missing_reason = xstrdup(other->missing_reason);
	array__for_each(op, &other->ops)
		array__add(&fetch->ops, *op);
}

void fetch__settle(struct fetch *fetch)
{
	if (fetch->missing_reason)
		array__release(&fetch->ops);
}

void fetch__set_missing(struct fetch *fetch, const char *fmt, ...)
{
	va_list args;
	char *reason;

	va_start(args, fmt);
	reason = xvasprintf(fmt, args);
	va_end(args);
	fetch__release(fetch);
	fetch->missing_reason = reason;
}

void fetch__release(struct fetch *fetch)
{
	array__release(&fetch->ops);
	free(take_ptr(fetch->missing_reason));
}

bool fetch__uses_span(const struct fetch *fetch, enum span_kind kind)
{
	array__for_each(op, &fetch->ops) {
		if ((op->code == FETCH_SAVED || op->code == FETCH_DURATION) && op->size == kind)
			return true;
	}
	return false;
}

bool fetch__uses(const struct fetch *fetch, enum fetch_code code)
{
	array__for_each(op, &fetch->ops) {
		if (op->code == code)
			return true;
	}
	return false;
}

int fetch_op__effect(const struct fetch_op *op)
{
	switch (op->code) {
	case FETCH_SPILL:
		return 2 - (int)DIV_ROUND_UP(op->size, sizeof(u64));
	case FETCH_DROP:
	case FETCH_HIDDEN_RETURN:
	case FETCH_CHECK:
	case FETCH_THEN:
	case FETCH_ELSE:
		return -1;
	default:
		return op->code <= FETCH_DURATION ? 1 : op->code >= FETCH_ADD ? -1 : 0;
	}
}

u32 fetch__depth(const struct fetch *fetch)
{
	int depth = 0, most = 0;

	array__for_each(op, &fetch->ops) {
		/* The bytes stay where they are, under the two words. */
		depth += op->code == FETCH_SPILL ? 2 : fetch_op__effect(op);
		most = max(most, depth);
	}
	return most;
}

bool fetch__equal(const struct fetch *a, const struct fetch *b)
{
	if (a->ops.nr != b->ops.nr)
		return false;
	for (size_t i = 0; i < a->ops.nr; i++) {
		const struct fetch_op *x = &a->ops.v[i], *y = &b->ops.v[i];

		if (x->code != y->code || x->size != y->size || x->value != y->value)
			return false;
	}
	return true;
}

static const char *const operator_names[] = {
	[FETCH_ADD] = "+",  [FETCH_SUB] = "-",   [FETCH_MUL] = "*",   [FETCH_UDIV] = "/",
	[FETCH_UMOD] = "%", [FETCH_AND] = "&",   [FETCH_OR] = "|",    [FETCH_XOR] = "^",
	[FETCH_SHL] = "<<", [FETCH_SHR] = ">>",  [FETCH_SAR] = "s>>", [FETCH_EQ] = "==",
	[FETCH_NE] = "!=",  [FETCH_LT] = "<",    [FETCH_LE] = "<=",   [FETCH_GT] = ">",
	[FETCH_GE] = ">=",  [FETCH_SDIV] = "s/", [FETCH_SMOD] = "s%",
};

static char *describe_leaf(const struct fetch_op *op)
{
	switch (op->code) {
	case FETCH_REG:
		return xasprintf("%%%s", arch__reg_name(op->value) ?: "?");
	case FETCH_SITE_ADDR:
		return xasprintf("site%+" PRId64, op->value);
	case FETCH_COMM:
		return xstrdup("$comm");
	case FETCH_TASK:
		return xstrdup(task_value__name(op->value));
	case FETCH_CURRENT:
		return xstrdup("current");
	case FETCH_RECORD:
	case FETCH_RECORD_ADDRESS:
		return xasprintf("%srecord[%" PRId64 "]", op->code == FETCH_RECORD ? "" : "&",
				 op->value);
	case FETCH_COMPUTED:
		return xstrdup("&computed");
	case FETCH_SAVED:
		return xasprintf("%s[%" PRId64 "]", op->size == SPAN_CALL ? "entry" : "start",
				 op->value);
	case FETCH_DURATION:
		return xstrdup("$duration");
	default:
		return xasprintf(op->value == (s16)op->value ? "%" PRId64 : "%#" PRIx64, op->value);
	}
}

/* The word DEPTH places below the top. */
static const char *peek(const struct strlist *stack, u64 depth)
{
	return depth < stack->nr ? stack->v[stack->nr - 1 - depth] : "?";
}

static char *pop(struct strlist *stack)
{
	return stack->nr ? stack->v[--stack->nr] : xstrdup("?");
}

/* ASIDE has the condition and the first branch of each choice that is open. */
static void describe_op(const struct fetch_op *op, bool is_last, struct strlist *stack,
			struct strlist *aside)
{
	__autofree char *a = NULL, *b = NULL;
	char *text;

	switch (op->code) {
	case FETCH_REG:
	case FETCH_CONST:
	case FETCH_SITE_ADDR:
	case FETCH_COMM:
	case FETCH_TASK:
	case FETCH_CURRENT:
	case FETCH_RECORD:
	case FETCH_RECORD_ADDRESS:
	case FETCH_COMPUTED:
	case FETCH_SAVED:
	case FETCH_DURATION:
		text = describe_leaf(op);
		break;
	case FETCH_PICK:
		text = xstrdup(peek(stack, op->value));
		break;
	case FETCH_READ_KERNEL:
	case FETCH_READ_USER:
		a = pop(stack);
		text = xasprintf("%+" PRId64 "(%s)", op->value, a);
		break;
	case FETCH_NEG:
	case FETCH_NOT:
		a = pop(stack);
		text = xasprintf("%c%s", op->code == FETCH_NEG ? '-' : '~', a);
		break;
	case FETCH_TEXT_LENGTH:
		a = pop(stack);
		text = xasprintf("len(%s)", a);
		break;
	case FETCH_HIDDEN_RETURN:
		b = pop(stack);
		a = pop(stack);
		text = xasprintf("hidden(%s%+" PRId64 ")", b, op->value);
		break;
	case FETCH_DROP:
	case FETCH_CHECK:
		free(pop(stack));
		return;
	case FETCH_THEN:
	case FETCH_ELSE:
		array__add(aside, pop(stack));
		return;
	case FETCH_END:
		b = pop(aside);
		a = pop(aside);
		text = xasprintf("(%s ? %s : %s)", a, b, peek(stack, 0));
		free(pop(stack));
		break;
	case FETCH_SPILL:
		a = strlist__join(stack, ", ");
		strlist__release(stack);
		text = xasprintf("{%s}", a);
		break;
	case FETCH_SWAP:
		b = pop(stack);
		text = pop(stack);
		strlist__add(stack, b);
		break;
	default:
		b = pop(stack);
		a = pop(stack);
		text = xasprintf(is_last ? "%s %s %s" : "(%s %s %s)", a, operator_names[op->code],
				 b);
	}
	if (strlen(text) > MAX_DESCRIPTION)
		memcpy(text + MAX_DESCRIPTION - 3, "...", sizeof("..."));
	array__add(stack, text);
}

void fetch__describe(const struct fetch *fetch, enum string_extent extent, struct strbuf *out)
{
	STRLIST(stack);
	STRLIST(aside);

	if (!fetch->ops.nr) {
		strbuf__addf(out, "<%s>", fetch->missing_reason ?: "unavailable");
		return;
	}
	for (size_t i = 0; i < fetch->ops.nr; i++)
		describe_op(&fetch->ops.v[i], i + 1 == fetch->ops.nr, &stack, &aside);
	strbuf__addstr(out, peek(&stack, 0));
	if (stack.nr > 1 && extent != STRING_CGROUP)
		strbuf__addf(out, extent == STRING_PATH ? ", in the mount %s" : ", of length %s",
			     peek(&stack, 1));
}
