// SPDX-License-Identifier: GPL-2.0-only
#include "../lib/harness.h"
#include "probe/model/probe-event.h"
#include "probe/model/tracefs-arg.h"
#include "probe/syntax/spec.h"

#define SITE_ADDR 0x555500001200ULL
#define SITE_FILE_OFF 0x1200

static u64 mix(u64 seed)
{
	seed = (seed + 1) * 0x9e3779b97f4a7c15;
	return (seed ^ seed >> 29) * 0xbf58476d1ce4e5b9;
}

static u64 read_memory(u64 addr, u32 size)
{
	u64 value = 0;

	while (size--)
		value = value << 8 | mix(addr + size) >> 56;
	return value;
}

static u64 cut(u64 value, u32 bits)
{
	return bits < 64 ? value & ((1ULL << bits) - 1) : value;
}

/* The generated fetches have a constant as the second operand of everything. */
static u64 run_fetch(const struct fetch *fetch)
{
	const struct fetch_op *op = fetch->ops.v;
	u64 top = op->code == FETCH_REG ? mix(op->value) :
					  op->value + (op->code == FETCH_SITE_ADDR ? SITE_ADDR : 0);

	for (op++; op < fetch->ops.v + fetch->ops.nr; op++) {
		u64 operand = op[-1].value;

		if (op->code == FETCH_READ_USER)
			top = read_memory(top + op->value, op->size);
		else if (op->code == FETCH_ADD)
			top += operand;
		else if (op->code == FETCH_AND)
			top &= operand;
		else if (op->code == FETCH_SHL)
			top <<= operand;
		else if (op->code == FETCH_SHR)
			top >>= operand;
		else if (op->code == FETCH_SAR)
			top = (s64)top >> operand;
	}
	return top;
}

/* A read gives SIZE bytes. */
static u64 run_text(const struct expr *expr, u32 size)
{
	const struct type_suffix *suffix = &expr->suffix;
	u64 top;

	if (expr->op == EXPR_READ)
		return read_memory(run_text(expr->operands[0], 8) + expr->value, size);
	if (expr__is_leaf(expr, ARG_REGISTER))
		return mix(expr->value);
	if (expr->op == EXPR_LEAF)
		return expr->value +
		       (expr->kind == ARG_FILE_OFFSET ? SITE_ADDR - SITE_FILE_OFF : 0);
	top = run_text(expr->operands[0], suffix->type.size);
	return suffix->cast == CAST_BITS ? cut(top >> suffix->bit_first, suffix->bit_width) : top;
}

static void generate(struct fetch *fetch)
{
	static const enum fetch_code starts[] = { FETCH_REG, FETCH_REG, FETCH_CONST,
						  FETCH_SITE_ADDR };
	static const enum fetch_code shifts[] = { FETCH_SHL, FETCH_SHR, FETCH_SAR };

	fetch__add(fetch, random__pick(starts), (s64)random__below(16));
	for (u64 n = random__below(4); n > 0; n--) {
		u32 width = 1 + random__below(63);

		switch (random__below(6)) {
		case 0:
			fetch__add_with(fetch, FETCH_ADD, (s64)random__below(64) - 32);
			break;
		case 1:
			fetch__add_with(fetch, FETCH_AND, (s64)cut(-1, width));
			break;
		case 2:
			fetch__add_with(fetch, random__pick(shifts), (s64)random__below(64));
			break;
		case 3:
			fetch__add_extract(fetch, random__below(2) * random__below(65 - width),
					   width, random__below(2));
			break;
		default:
			fetch__add_read(fetch, true, (s64)random__below(64) - 32,
					random__below(2) ? 8 : 1 + random__below(8));
		}
	}
}

TEST(the_tracefs_form_has_the_value_of_its_fetch)
{
	const int nr_tries = 100000;
	int nr_expressed = 0;

	for (int i = 0; i < nr_tries; i++) {
		__cleanup(fetch__release) struct fetch fetch = { 0 };
		__cleanup(arg_spec__release) struct arg_spec parsed = { 0 };
		struct probe_arg arg = { .name = "v",
					 .type = { .kind = random__below(3),
						   .size = 1U << random__below(4) } };
		struct probe_event event = { .is_user = true, .args = { &arg, 1, 1 } };
		struct probe_site site = { .file_off = SITE_FILE_OFF, .fetches = &fetch };
		STRBUF(described);
		STRBUF(text);

		generate(&fetch);
		if (!probe_event__format_arg(&event, &site, 0, &text))
			continue;
		nr_expressed++;
		fetch__describe(&fetch, STRING_TO_NUL, &described);
		test__context("%s as %s", described.data, text.data);
		REQUIRE(EXPECT_OK(arg_spec__parse(text.data, &parsed)));
		REQUIRE(EXPECT_STR(value_type__name(parsed.value->suffix.type),
				   value_type__name(arg.type)));
		REQUIRE(EXPECT_EQ(cut(run_text(parsed.value, 8), 8 * arg.type.size),
				  cut(run_fetch(&fetch), 8 * arg.type.size)));
	}
	EXPECT(nr_expressed > nr_tries / 4);
}
