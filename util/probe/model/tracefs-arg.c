// SPDX-License-Identifier: GPL-2.0-only
/*
 * The tracefs form of a fetch. The kernel can take a register or a constant, follow offsets from
 * it, and pick an unsigned run of bits out of the last word read. A fetch is replayed here against
 * that shape, and has no such form as soon as it does anything else.
 */
#include "probe/model/tracefs-arg.h"

#include <inttypes.h>

#include "arch/abi.h"
#include "arch/regs.h"
#include "base/text.h"

/* The kernel's limits on one argument. */
#define MAX_ARG_TEXT 63
#define MAX_READS 10

/* The top word is WIDTH bits of (BASE + ADDEND) from bit FIRST, extended, and moved up by SHIFT. */
struct shape {
	const struct probe_event *event;
	const struct probe_site *site;
	enum {
		BASE_TEXT,
		BASE_ZERO,
		BASE_SITE
	} base;
	char *text;
	u64 addend;
	u32 nr_reads, read_size;
	u32 first, width, shift;
	bool is_signed;
};

static bool is_whole(const struct shape *shape)
{
	return shape->width == 64 && !shape->shift;
}

static bool add_read(struct shape *shape, bool user_memory, s64 offset, u32 size)
{
	bool mark_user = user_memory && !shape->event->is_user;
	u64 total = shape->addend + offset;
	__autofree char *inner = shape->text;

	shape->text = NULL;
	if (!is_whole(shape) || ++shape->nr_reads > MAX_READS ||
	    (shape->event->is_user && !user_memory))
		return false;
	if (shape->base == BASE_SITE)
		shape->text = xasprintf("@+0x%" PRIx64, shape->site->file_off + total);
	else if (shape->base == BASE_ZERO)
		shape->text = xasprintf(mark_user ? "+u0(\\0x%" PRIx64 ")" : "@0x%" PRIx64, total);
	else if ((s64)total == (s32)total)
		shape->text =
			xasprintf("%c%s%" PRIu64 "(%s)", (s64)total < 0 ? '-' : '+',
				  mark_user ? "u" : "", (s64)total < 0 ? -total : total, inner);
	if (shape->base == BASE_SITE && (s64)(shape->site->file_off + total) < 0)
		return false;
	shape->base = BASE_TEXT;
	shape->addend = 0;
	shape->read_size = size;
	shape->width = 8 * size;
	shape->is_signed = false;
	return shape->text;
}

static void keep_low_bits(struct shape *shape, u32 width, bool is_signed)
{
	shape->width = width;
	shape->is_signed = is_signed;
}

/* A shift up by N and then down by COUNT, which is no less. */
static bool shift_down(struct shape *shape, u64 count, bool is_signed)
{
	u32 visible = 64 - shape->shift, dropped = count - shape->shift;

	if (count >= 64 || count < shape->shift)
		return false;
	if (visible <= shape->width)
		keep_low_bits(shape, visible, is_signed);
	else if (shape->is_signed && !is_signed)
		return false;
	if (dropped >= shape->width)
		return false;
	shape->first += dropped;
	shape->width -= dropped;
	shape->shift = 0;
	return true;
}

static bool apply_constant(struct shape *shape, enum fetch_code code, u64 value)
{
	u32 bits = __builtin_popcountll(value);

	switch (code) {
	case FETCH_ADD:
	case FETCH_SUB:
		shape->addend += code == FETCH_ADD ? value : -value;
		return is_whole(shape);
	case FETCH_SHL:
		if (shape->shift || value >= 64)
			return false;
		shape->shift = value;
		return true;
	case FETCH_SHR:
	case FETCH_SAR:
		return shift_down(shape, value, code == FETCH_SAR);
	case FETCH_AND:
		if (shape->shift || !value || (value & (value + 1)))
			return false;
		if (bits <= shape->width)
			keep_low_bits(shape, bits, false);
		return !shape->is_signed;
	default:
		return false;
	}
}

static bool start(struct shape *shape, const struct fetch_op *op)
{
	switch (op->code) {
	case FETCH_REG:
		/* What a kprobe sees there depends on how the kernel happened to plant it. */
		if (!arch__reg_name(op->value) ||
		    (op->value == arch__ip_reg() && !shape->event->is_user))
			return false;
		if (probe_site__is_retprobe(shape->event, shape->site) &&
		    op->value == arch__return_reg())
			shape->text = xstrdup("$retval");
		else
			shape->text = xasprintf("%%%s", arch__reg_name(op->value));
		return true;
	case FETCH_CONST:
	case FETCH_SITE_ADDR:
		shape->base = op->code == FETCH_CONST ? BASE_ZERO : BASE_SITE;
		shape->addend = op->value;
		return true;
	default:
		return false;
	}
}

static bool replay(struct shape *shape, const struct fetch *fetch)
{
	const struct fetch_op *op = fetch->ops.v, *end = op + fetch->ops.nr;
	bool ok = start(shape, op++);

	for (; ok && op < end; op++) {
		if (op->code == FETCH_READ_KERNEL || op->code == FETCH_READ_USER) {
			ok = add_read(shape, op->code == FETCH_READ_USER, op->value, op->size);
		} else if (op->code == FETCH_CONST && op + 1 < end) {
			ok = apply_constant(shape, op[1].code, op->value);
			op++;
		} else {
			ok = false;
		}
	}
	return ok && !shape->shift;
}

static char *finish_string(struct shape *shape, struct value_type type)
{
	bool is_user = type.kind == VALUE_USER_STRING;

	if (!add_read(shape, shape->event->is_user, 0, 8))
		return NULL;
	return xasprintf("%s:%s", shape->text,
			 is_user && !shape->event->is_user ? "ustring" : "string");
}

static char *finish_integer(const struct shape *shape, struct value_type type)
{
	const char *name = value_type__name(type);
	u32 bits = 8 * type.size;
	bool plain = !shape->first && shape->width >= bits;

	if (shape->base == BASE_ZERO && plain)
		return xasprintf("\\%" PRId64 ":%s", (s64)shape->addend, name);
	if (shape->base != BASE_TEXT || shape->addend)
		return NULL;
	if (plain)
		return xasprintf("%s:%s", shape->text, name);
	/* The kernel reads as many bytes as the type has: more than the fetch does could fault. */
	if (type.kind != VALUE_UNSIGNED || shape->is_signed || shape->first + shape->width > bits ||
	    (shape->nr_reads && shape->read_size < type.size))
		return NULL;
	return xasprintf("%s:b%u@%u/%u", shape->text, shape->width, shape->first, bits);
}

bool probe_event__format_arg(const struct probe_event *event, const struct probe_site *site,
			     size_t arg, struct strbuf *out)
{
	struct shape shape = { .event = event, .site = site, .width = 64 };
	struct value_type type = event->args.v[arg].type;
	const struct fetch *fetch = &site->fetches[arg];
	__autofree char *text = NULL;

	if (!fetch->ops.nr || type.extent != STRING_TO_NUL)
		return false;
	if (fetch->ops.v[0].code == FETCH_COMM)
		text = xstrdup("$comm:string");
	else if (replay(&shape, fetch))
		text = value_type__is_string(type) ? finish_string(&shape, type) :
						     finish_integer(&shape, type);
	free(shape.text);
	if (!text || strlen(text) > MAX_ARG_TEXT)
		return false;
	strbuf__addf(out, "%s=%s", event->args.v[arg].name, text);
	return true;
}
