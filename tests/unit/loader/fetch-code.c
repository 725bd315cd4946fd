// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/fetch-code.h"

#include "../lib/harness.h"
#include "../lib/made-up-probe.h"
#include "arch/regs.h"

#define FETCH(name) __cleanup(fetch__release) struct fetch name = { 0 }

static const struct value_type word = { .kind = VALUE_HEX, .size = 8 };

/* False if the fetch fails. */
static bool run(struct bpf_vm *vm, const struct fetch *fetch, struct value_type type, u64 *value)
{
	__autoarray struct insns code = { 0 };
	struct label failed = { 0 };
	MADE_UP_PROBE(probe);
	bool is_read;

	emit_alu(&code, BPF_MOV, FETCH_CTX, R1);
	emit_fetch(&code, &(struct fetch_env){ .probe = probe }, fetch, type, &failed);
	emit_return(&code, 1);
	label__bind(&failed, &code);
	emit_return(&code, 0);
	is_read = bpf_vm__run(vm, &code) == 1;
	*value = vm->regs[FETCH_RESULT];
	return is_read;
}

static u64 random_word(void)
{
	static const u64 edges[] = { 0, 1, 63, 64, INT32_MAX, 1ULL << 31, 1ULL << 63, UINT64_MAX };

	return random__below(2) ? random__pick(edges) : random__u64() >> random__below(64);
}

TEST(operators_agree_with_c)
{
	for (int round = 0; round < 500; round++) {
		u64 a = random_word(), b = random_word(), value;
		const struct {
			enum fetch_code op;
			u64 result;
			bool fails;
		} cases[] = {
			{ FETCH_ADD, a + b, false },
			{ FETCH_SUB, a - b, false },
			{ FETCH_MUL, a * b, false },
			{ FETCH_UDIV, b ? a / b : 0, !b },
			{ FETCH_UMOD, b ? a % b : 0, !b },
			{ FETCH_AND, a & b, false },
			{ FETCH_OR, a | b, false },
			{ FETCH_XOR, a ^ b, false },
			{ FETCH_SHL, a << b % 64, b >= 64 },
			{ FETCH_SHR, a >> b % 64, b >= 64 },
			{ FETCH_SAR, (u64)((s64)a >> b % 64), b >= 64 },
			{ FETCH_EQ, a == b, false },
			{ FETCH_NE, a != b, false },
			{ FETCH_LT, (s64)a < (s64)b, false },
			{ FETCH_LE, (s64)a <= (s64)b, false },
			{ FETCH_GT, (s64)a > (s64)b, false },
			{ FETCH_GE, (s64)a >= (s64)b, false },
		};

		for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
			FETCH(fetch);
			BPF_VM(vm);

			test__context("operator %d on %#llx and %#llx", cases[i].op,
				      (unsigned long long)a, (unsigned long long)b);
			bpf_vm__set_reg(&vm, 1, a);
			fetch__add(&fetch, FETCH_REG, 1);
			fetch__add(&fetch, FETCH_CONST, (s64)b);
			fetch__add(&fetch, cases[i].op, 0);
			REQUIRE(EXPECT_EQ(run(&vm, &fetch, word, &value), !cases[i].fails));
			REQUIRE(cases[i].fails || EXPECT_EQ(value, cases[i].result));
		}
	}
}

TEST(words_below_the_top_keep_their_order)
{
	static const struct fetch_op ops[] = {
		{ FETCH_CONST, 0, 1000 }, { FETCH_CONST, 0, 20 },
		{ FETCH_CONST, 0, 3 },    { FETCH_PICK, 0, 2 }, /* 1000 20 3 1000 */
		{ FETCH_SWAP, 0, 0 },                           /* 1000 20 1000 3 */
		{ FETCH_SUB, 0, 0 },                            /* 1000 20 997 */
		{ FETCH_SWAP, 0, 0 },                           /* 1000 997 20 */
		{ FETCH_DROP, 0, 0 },                           /* 1000 997 */
		{ FETCH_NEG, 0, 0 },                            /* 1000 -997 */
		{ FETCH_ADD, 0, 0 },                            /* 3 */
		{ FETCH_NOT, 0, 0 },
	};
	FETCH(fetch);
	BPF_VM(vm);
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		array__add(&fetch.ops, ops[i]);
	REQUIRE(EXPECT(run(&vm, &fetch, word, &value)));
	EXPECT_EQ(value, ~3ULL);
}

TEST(a_value_is_cut_and_extended_by_its_type)
{
	static const struct {
		struct value_type type;
		s64 value;
	} cases[] = {
		{ { .kind = VALUE_UNSIGNED, .size = 1 }, 0xf0 },
		{ { .kind = VALUE_SIGNED, .size = 1 }, -0x10 },
		{ { .kind = VALUE_SIGNED, .size = 2 }, 0x70f0 },
		{ { .kind = VALUE_HEX, .size = 4 }, 0x800070f0 },
		{ { .kind = VALUE_SIGNED, .size = 4 }, -0x7fff8f10 },
		{ { .kind = VALUE_SIGNED, .size = 8 }, 0x12800070f0 },
	};
	FETCH(fetch);
	BPF_VM(vm);
	u64 value;

	bpf_vm__set_reg(&vm, 2, 0x12800070f0);
	fetch__add(&fetch, FETCH_REG, 2);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		test__context("%s", value_type__name(cases[i].type));
		if (EXPECT(run(&vm, &fetch, cases[i].type, &value)))
			EXPECT_EQ(value, cases[i].value);
	}
}

TEST(pointers_are_followed_and_a_bad_one_fails_the_fetch)
{
	u64 pointer = VM_MEMORY_ADDR + 100, value;
	FETCH(fetch);
	BPF_VM(vm);

	memcpy(vm.memory + 8, &pointer, sizeof(pointer));
	memcpy(vm.memory + 96, "\x34\x12\xff\xff", 4);
	fetch__add(&fetch, FETCH_REG, 1);
	fetch__add_read(&fetch, true, 8, 8);
	fetch__add_read(&fetch, true, -4, 2);

	bpf_vm__set_reg(&vm, 1, VM_MEMORY_ADDR);
	if (EXPECT(run(&vm, &fetch, word, &value)))
		EXPECT_EQ(value, 0x1234);
	/* The first read fails; then only the second, as it goes through a null pointer. */
	bpf_vm__set_reg(&vm, 1, 0);
	EXPECT(!run(&vm, &fetch, word, &value));
	bpf_vm__set_reg(&vm, 1, VM_MEMORY_ADDR + 8);
	EXPECT(!run(&vm, &fetch, word, &value));
}

TEST(a_global_is_found_from_the_address_of_the_site)
{
	FETCH(fetch);
	BPF_VM(vm);
	u64 value;

	vm.memory[0x40] = 77;
	bpf_vm__set_reg(&vm, arch__ip_reg(), VM_MEMORY_ADDR - 0x3000);
	fetch__add(&fetch, FETCH_SITE_ADDR, 0x3040);
	fetch__add_read(&fetch, true, 0, 1);
	REQUIRE(EXPECT(run(&vm, &fetch, word, &value)));
	EXPECT_EQ(value, 77);
}
