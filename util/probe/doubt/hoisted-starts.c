// SPDX-License-Identifier: GPL-2.0-only
/*
 * gcc's scheduler may move an instruction above a branch, and the marks of statements with it. For
 * "if (p) f(p);" the start of f is then passed even if p is null. That shows as a start which meets
 * a branch of the caller before f has had any effect, with f's first effect on one side of it.
 *
 * It looks the same if f's own first test has been merged with the caller's, so the start stays.
 */
#include "probe/doubt/hoisted-starts.h"

#define MAX_STEPS 32

/* The first instruction from AT on that has an effect, in straight code; or FLOW_NOWHERE. */
static u32 first_effect(struct body *body, u32 at)
{
	const struct flow *flow = body__flow(body);

	for (int i = 0; i < MAX_STEPS && at != FLOW_NOWHERE; i++) {
		const struct flow_insn *insn = &flow->insns.v[at];

		if (body__effect(body, at))
			return at;
		at = insn->kind == INSN_JUMP ? insn->target : insn->next;
	}
	return FLOW_NOWHERE;
}

static bool is_own(struct body *body, const struct addr_ranges *ranges, u32 at)
{
	return at != FLOW_NOWHERE &&
	       addr_ranges__contain(ranges, body__flow(body)->insns.v[at].addr);
}

const char *hoisted_starts__doubt(struct body *body, const struct addr_ranges *ranges, u64 addr)
{
	const struct flow *flow = body__flow(body);
	u32 at = first_effect(body, flow__find(flow, addr));
	const struct flow_insn *branch = at == FLOW_NOWHERE ? NULL : &flow->insns.v[at];

	if (!branch || branch->kind != INSN_BRANCH || is_own(body, ranges, at) ||
	    is_own(body, ranges, first_effect(body, branch->next)) ==
		    is_own(body, ranges, first_effect(body, branch->target)))
		return NULL;
	return "the compiler may have moved its start above the branch that decides on the call";
}
