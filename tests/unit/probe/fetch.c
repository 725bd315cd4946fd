// SPDX-License-Identifier: GPL-2.0-only
#include "../lib/harness.h"
#include "arch/operand.h"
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

TEST(operands_of_markers_are_understood)
{
	static const struct {
		const char *text;
		struct asm_operand operand;
	} cases[] = {
		{ "%edi", { .base = 5, .index = -1, .scale = 1 } },
		{ "%r10b", { .base = 10, .index = -1, .scale = 1 } },
		{ "%sil", { .base = 4, .index = -1, .scale = 1 } },
		{ "%ch", { .base = 2, .index = -1, .scale = 1, .first_bit = 8 } },
		{ "$-5", { .base = -1, .index = -1, .scale = 1, .displacement = -5 } },
		{ "-20(%rbp)", { true, 6, -1, 1, .displacement = -20 } },
		{ "(%rdi,%rsi,4)", { true, 5, 4, 4, .displacement = 0 } },
		{ "t(,%rax,8)", { true, -1, 0, 8, .symbol = "t" } },
		{ "16+g(%rip)", { true, -1, -1, 1, .displacement = 16, .symbol = "g" } },
	};
	static const char *const refused[] = {
		"%xmm0", "%fs:8", "8(%rip)", "(%eax)", "g@GOTPCREL(%rip)", "", "$", "1(%rax"
	};
	struct asm_operand operand;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct asm_operand *expected = &cases[i].operand;

		test__context("%s", cases[i].text);
		EXPECT_OK(arch__parse_operand(cases[i].text, &operand));
		EXPECT(operand.in_memory == expected->in_memory && operand.base == expected->base &&
		       operand.index == expected->index && operand.scale == expected->scale &&
		       operand.first_bit == expected->first_bit &&
		       operand.displacement == expected->displacement);
		EXPECT_STR(operand.symbol, expected->symbol);
		free(operand.symbol);
	}
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		test__context("%s", refused[i]);
		EXPECT_ERROR(arch__parse_operand(refused[i], &operand), refused[i]);
		free(operand.symbol);
	}
}
