// SPDX-License-Identifier: GPL-2.0-only
#include "probe/code/body.h"

#include "base/search.h"
#include "dwarf/producer.h"

void body__release(struct body *body)
{
	array__for_each(instance, &body->tree)
		array__release(&instance->ranges);
	array__release(&body->tree);
	array__release(&body->ranges);
	array__release(&body->rows);
	flow__release(&body->flow);
	graph__release(&body->graph);
	free(body->slots);
	array__release(&body->variables);
	array__release(&body->stmts.rows);
	array__release(&body->stmts.owned);
	*body = (struct body){ .info = body->info };
}

void body__select(struct body *body, const struct instance *instance)
{
	if (body->instance.function.addr == instance->function.addr)
		return;
	body__release(body);
	body->instance =
		(struct instance){ instance->unit, instance->function, instance->function };
	body->entry = debuginfo__entry_addr(body->info, &body->instance.function);
	die__ranges(&body->instance.function, &body->ranges);
}

const struct line_rows *body__rows(struct body *body)
{
	if (!body->has_rows)
		debuginfo__rows(body->info, body->instance.unit, &body->ranges, &body->rows);
	body->has_rows = true;
	return &body->rows;
}

const struct flow *body__flow(struct body *body)
{
	if (!body->has_flow)
		flow__init(&body->flow, body->info, &body->ranges, body->entry);
	body->has_flow = true;
	return &body->flow;
}

const struct graph *body__graph(struct body *body)
{
	if (!body->has_graph) {
		graph__init(&body->graph, body->info, body__flow(body));
		body->slots = xcalloc(body->flow.insns.nr + 1, sizeof(*body->slots));
	}
	body->has_graph = true;
	return &body->graph;
}

bool body__is_optimized(struct body *body)
{
	if (!body->knows_level)
		body->is_optimized = producer__optimized(&body->instance.function);
	body->knows_level = true;
	return body->is_optimized;
}

const struct line_row *body__row_of(struct body *body, u64 addr)
{
	const struct line_rows *rows = body__rows(body);
	size_t after = array__partition(rows, row, row->addr <= addr);

	return after ? &rows->v[after - 1] : NULL;
}

bool body__is_of_line(struct body *body, u64 addr, const struct line_row *line)
{
	const struct line_row *row = body__row_of(body, addr);

	return row && row->line == line->line && row->file == line->file;
}

u64 body__effect(struct body *body, u32 number)
{
	const struct flow_insn *insn = &body__flow(body)->insns.v[number];
	size_t size;
	const u8 *code = debuginfo__code(body->info, insn->addr, &size);
	struct insn decoded;

	if (insn->kind == INSN_CALL && arch__decode_insn(code, size, insn->addr, &decoded))
		return body->info->is_relocatable ? insn->kind : decoded.target + insn->kind;
	if (insn->kind == INSN_BRANCH)
		return insn->kind;
	return arch__stores_outside_stack(code, size) ? INSN_TRAP : 0;
}

struct insn_writes body__writes(struct body *body, u32 number)
{
	size_t size;
	const u8 *code = debuginfo__code(body->info, body__flow(body)->insns.v[number].addr, &size);
	struct insn_writes writes;

	arch__insn_writes(code, size, &writes);
	return writes;
}

bool body__stores_to_variable(struct body *body, u32 number)
{
	struct insn_writes writes = body__writes(body, number);

	if (writes.nr_stores && !body->has_variables) {
		variable_slots__list(&body->variables, &body->instance.function, body->entry);
		body->has_variables = true;
	}
	for (u32 i = 0; i < writes.nr_stores; i++) {
		if (variable_slots__hold(&body->variables, writes.stores[i].base,
					 writes.stores[i].offset))
			return true;
	}
	return false;
}

u32 die__entry_view(Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_subprogram)
		return 0;
	return dwarf_hasattr(die, DW_AT_GNU_entry_view) ?
		       die__number(die, DW_AT_GNU_entry_view, 0) :
		       LAST_VIEW;
}

static void add_instance(struct body *body, Dwarf_Die *die, int depth)
{
	struct body_instance *instance = array__push(&body->tree);

	*instance = (struct body_instance){ .die = *die,
					    .entry = debuginfo__entry_addr(body->info, die),
					    .view = die__entry_view(die),
					    .decl_line = die__number(die, DW_AT_decl_line, 0),
					    .depth = depth };
	die__ranges(die, &instance->ranges);
}

static void add_instances(struct body *body)
{
	DIE_WALK(walk, &body->instance.function);
	add_instance(body, &body->instance.function, 0);
	die_walk__for_each(die, &walk) {
		if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
			add_instance(body, die, walk.depth);
		else
			walk.skip_children = dwarf_tag(die) != DW_TAG_lexical_block;
	}
}

const struct body_instances *body__instances(struct body *body)
{
	if (!body->tree.nr)
		add_instances(body);
	return &body->tree;
}

static bool find_stmts(struct body *body)
{
	if (producer__is_llvm(&body->instance.function) ||
	    die__language(&body->instance.function) == LANGUAGE_GO || !body__is_optimized(body))
		return false;
	array__for_each(row, body__rows(body))
		if (!row->is_stmt)
			return true;
	return false;
}

bool body__has_stmts(struct body *body)
{
	if (!body->knows_stmts)
		body->has_stmts = find_stmts(body);
	body->knows_stmts = true;
	return body->has_stmts;
}
