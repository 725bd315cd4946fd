// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/task-value.h"

#include "probe/expr/caller.h"
#include "probe/expr/errno-value.h"
#include "probe/expr/kernel-member.h"
#include "probe/expr/suffix.h"
#include "probe/expr/whole.h"

static struct error *load_cgroup(struct operand *value)
{
	value->type = (struct value_type){ VALUE_KERNEL_STRING, sizeof(u64), STRING_CGROUP };
	value->style.is_text = true;
	fetch__add(&value->fetch, FETCH_CONST, 0);
	TRY(fetch__add_task_member(&value->fetch, "cgroups", sizeof(u64)));
	TRY(fetch__add_member(&value->fetch, "css_set", "dfl_cgrp", sizeof(u64)));
	return fetch__add_member(&value->fetch, "cgroup", "kn", sizeof(u64));
}

static struct error *fetch_of_mm(struct fetch *fetch, const char *member)
{
	TRY(fetch__add_task_member(fetch, "mm", sizeof(u64)));
	return fetch__add_member(fetch, "mm_struct", member, sizeof(u64));
}

/* An exec leaves the arguments side by side on the stack, each with its NUL. */
static struct error *load_cmdline(struct operand *value)
{
	__cleanup(fetch__release) struct fetch length = { 0 };

	TRY(fetch_of_mm(&value->fetch, "arg_start"));
	TRY(fetch_of_mm(&length, "arg_end"));
	fetch__append(&length, &value->fetch);
	fetch__add(&length, FETCH_SUB, 0);
	value->leads_to_user = true;
	operand__make_counted(value, &length, SHOW_LIST);
	return NULL;
}

static struct error *load_errno(const struct expr_site *at, struct operand *value)
{
	if (!at->binary || at->binary->kind != BINARY_USER)
		return error__hint(
			error__new(EINVAL,
				   "errno is the C library's, so only a probe on user code has it"),
			"the kernel returns its errors: write $retval:errno");
	value->type = (struct value_type){ .kind = VALUE_SIGNED, .size = sizeof(int) };
	value->style.is_number = true;
	operand__name_errors(value, false);
	return expr_site__fetch_errno(at, &value->fetch);
}

static struct error *load_caller(const struct expr_site *at, struct operand *value)
{
	if (!at->binary)
		return error__hint(
			error__new(EINVAL, "a tracepoint is not a function, so it has no caller"),
			"-g and --by stack show the calls that lead to it");
	value->type = (struct value_type){ .kind = VALUE_HEX, .size = sizeof(u64) };
	value->style = (struct value_style){ .display = SHOW_SYMBOL, .is_return = true };
	return expr_site__fetch_caller(at, &value->fetch);
}

struct error *task_value__load(enum task_value which, const struct expr_site *at,
			       struct operand *value)
{
	switch (which) {
	case TASK_CGROUP:
		return load_cgroup(value);
	case TASK_CMDLINE:
		return load_cmdline(value);
	case TASK_ERRNO:
		return load_errno(at, value);
	case TASK_CALLER:
		return load_caller(at, value);
	default:
		value->type = (struct value_type){ .kind = VALUE_UNSIGNED, .size = sizeof(u64) };
		value->style.is_number = true;
		value->style.is_of_task = which <= TASK_CPU;
		fetch__add(&value->fetch, FETCH_TASK, which);
		return NULL;
	}
}
