// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/compile.h"

#include "arch/abi.h"
#include "base/log.h"
#include "probe/expr/container.h"
#include "probe/expr/look-up.h"
#include "probe/expr/record-field.h"
#include "probe/expr/suffix.h"
#include "probe/expr/task-value.h"
#include "probe/expr/whole.h"
#include "probe/syntax/token.h"

static struct error *locate(struct compiler *compiler, const struct expr *expr,
			    struct place *place);

/* Where the leaves of an expression can be read, as bits. The first two are enum span_kind's. */
enum origin {
	ORIGIN_CALL = 1 << SPAN_CALL,
	ORIGIN_KEYED = 1 << SPAN_KEYED,
	ORIGIN_EITHER_END = 4, /* of a call, as a global can */
	ORIGIN_HERE = 8,
};

static bool implies_exit(const struct expr *expr)
{
	return expr->op == EXPR_AT_EXIT ||
	       ((expr->op == EXPR_STR || expr->op == EXPR_BUF) && expr->operands[1] &&
		expr__find_leaf(expr->operands[1], ARG_RETVAL));
}

static unsigned int origins_of(const struct compiler *compiler, const struct expr *expr)
{
	unsigned int origins = 0;

	if (implies_exit(expr))
		return ORIGIN_HERE;
	expr__for_each_operand(operand, expr) origins |= origins_of(compiler, *operand);
	if (expr->op != EXPR_LEAF || expr->kind == ARG_IMMEDIATE)
		return origins;
	for (int kind = 0; kind < NR_SPAN_KINDS; kind++) {
		if (expr->is_from[kind] && compiler->at.starts[kind])
			return 1 << kind;
	}
	return expr->kind == ARG_VARIABLE || expr->kind == ARG_SYMBOL ? ORIGIN_EITHER_END :
									ORIGIN_HERE;
}

static bool reads_memory(const struct expr *expr)
{
	enum arg_cast cast = expr->suffix.cast;

	if (expr->op == EXPR_TYPED)
		return expr->suffix.count || cast == CAST_STRING || cast == CAST_USTRING ||
		       cast == CAST_SOCKADDR || cast == CAST_ARGV || cast == CAST_PATH ||
		       cast == CAST_WHOLE;
	return expr->op >= EXPR_MEMBER && expr->op <= EXPR_LEN;
}

/* Sets *KIND to the span at whose start all of EXPR is read; or to NR_SPAN_KINDS. */
static struct error *find_start(const struct compiler *compiler, const struct expr *expr,
				enum span_kind *kind)
{
	const struct expr *pointer = expr;
	unsigned int origins;

	*kind = NR_SPAN_KINDS;
	if (compiler->at_exit ||
	    (!compiler->at.starts[SPAN_CALL] && !compiler->at.starts[SPAN_KEYED]))
		return NULL;
	origins = origins_of(compiler, expr);
	if (origins == ORIGIN_CALL || origins == ORIGIN_KEYED)
		*kind = origins == ORIGIN_CALL ? SPAN_CALL : SPAN_KEYED;
	if (*kind != NR_SPAN_KINDS || !reads_memory(expr) || implies_exit(expr))
		return NULL;
	while (!implies_exit(pointer) && (reads_memory(pointer) || pointer->op == EXPR_CAST))
		pointer = pointer->operands[0];
	if (!(origins_of(compiler, pointer) & (ORIGIN_CALL | ORIGIN_KEYED)))
		return NULL;
	*kind = SPAN_CALL;
	if (origins == (ORIGIN_CALL | ORIGIN_EITHER_END))
		return NULL;
	return error__hint(
		error__new(EINVAL,
			   "'%s' needs a value from the end, but memory is read at the start",
			   expr->text),
		"write %s@exit for the memory as it is at the end", expr->text);
}

/* A function's entry and its returns share their types, which may not be those of other sites. */
static void find_own_type(const struct compiler *compiler, const struct expr *expr,
			  struct operand *kept)
{
	struct compiler trial = { .at = compiler->at, .user_memory = compiler->user_memory };
	__cleanup(error__deletep) struct error *err = NULL;
	OPERAND(value);
	PLACE(place);

	trial.at.at_return = false;
	trial.at.starts[SPAN_CALL] = NULL;
	err = locate(&trial, expr, &place) ?: place__load(&trial, &place, NULL, &value);
	kept->source = err ? (struct source_type){ 0 } : value.source;
	kept->nr_bits = value.nr_bits;
	/* The field is wide enough for all the sites, and arithmetic needs this one's width. */
	if (!err && !value_type__is_string(kept->type) && !value_type__is_string(value.type))
		kept->type = value.type;
}

static struct error *locate_kept(struct compiler *compiler, enum span_kind kind,
				 const struct expr *expr, struct place *place)
{
	OPERAND(kept);

	TRY(compiler__keep(compiler, kind, expr, &kept));
	/* A tracepoint's pointer is text by default, and its address is what the end needs. */
	if (compiler->at_exit && value_type__is_string(kept.type)) {
		__cleanup(expr__deletep) struct expr *word = expr__as_word(expr);

		TRY(compiler__keep(compiler, kind, word, &kept));
	}
	if (kind == SPAN_CALL && !value_type__is_string(kept.type))
		find_own_type(compiler, expr, &kept);
	place__set_value(place, &kept);
	return NULL;
}

static struct error *compile_number(struct compiler *compiler, const struct expr *expr,
				    struct operand *value)
{
	PLACE(place);

	return locate(compiler, expr, &place) ?: place__load_number(compiler, &place, value);
}

static struct error *locate_duration(const struct compiler *compiler, struct place *place)
{
	enum span_kind kind = compiler->at.starts[SPAN_KEYED] ? SPAN_KEYED : SPAN_CALL;
	struct operand value = { .type = SIZE_TYPE,
				 .style = { .display = SHOW_DURATION, .is_number = true } };

	if (!compiler->at.starts[kind])
		return error__hint(error__new(EINVAL, "only a return probe or a span has it"),
				   "write FUNCTION%%return, or use --from and --to");
	array__add(&value.fetch.ops, { .code = FETCH_DURATION, .size = kind });
	place__set_value(place, &value);
	return NULL;
}

static struct error *locate_task_value(const struct compiler *compiler, const struct expr *leaf,
				       struct place *place)
{
	OPERAND(value);

	TRY(task_value__load(leaf->value, &compiler->at, &value));
	place__set_value(place, &value);
	return NULL;
}

static struct error *locate_computed(const struct expr *leaf, struct place *place)
{
	const struct source_type type = source_type__of_btf(leaf->btf, leaf->value);
	struct operand address = { .type = { .kind = VALUE_HEX, .size = 8 } };

	fetch__add(&address.fetch, FETCH_COMPUTED, 0);
	place__set_object(place, &address, &type);
	return NULL;
}

static struct error *locate_in_record(struct compiler *compiler, const struct expr *leaf,
				      struct place *place)
{
	const struct event_format *record = compiler->at.record;
	const struct event_field *field =
		leaf->kind == ARG_NUMBERED ? record__find_argument(record, leaf->value) :
		leaf->kind == ARG_RETVAL   ? record__find_field(record, "ret") :
		leaf->kind == ARG_VARIABLE ? record__find_field(record, leaf->symbol) :
					     NULL;
	OPERAND(constant);

	if (field)
		return place__set_field(place, record, field);
	if (leaf->kind == ARG_VARIABLE &&
	    compiler__find_constant(compiler, leaf->symbol, &constant)) {
		place__set_value(place, &constant);
		return NULL;
	}
	compiler->missing = leaf;
	return record__explain_missing(record, leaf->text);
}

/* A tracepoint has no binary, and few need one. */
static struct error *locate_kernel_symbol(struct compiler *compiler, struct place *place)
{
	struct compiler in_kernel = { .at = compiler->at };
	OPERAND(address);

	TRY(binary_set__get(compiler->at.binaries, NULL, NULL, &in_kernel.at.binary));
	TRY(place__load(&in_kernel, place, NULL, &address));
	place__set_value(place, &address);
	return NULL;
}

static struct error *locate_leaf(struct compiler *compiler, const struct expr *leaf,
				 struct place *place)
{
	__cleanup(error__deletep) struct error *err = NULL;
	struct compiler trial = *compiler;
	struct source_type type;
	OPERAND(constant);

	place__set_leaf(place, leaf);
	if (leaf->is_from[SPAN_KEYED] && compiler->at.starts[SPAN_KEYED])
		return locate_kept(compiler, SPAN_KEYED, leaf, place);
	if (leaf->is_from[SPAN_CALL] && compiler->at.starts[SPAN_CALL])
		return place__set_parameter(compiler, place, leaf);
	if (leaf->kind == ARG_DURATION)
		return locate_duration(compiler, place);
	if (leaf->kind == ARG_PROGRAM)
		return locate_computed(leaf, place);
	if (leaf->kind == ARG_TASK)
		return locate_task_value(compiler, leaf, place);
	if (compiler->at.record && leaf->kind == ARG_SYMBOL)
		return locate_kernel_symbol(compiler, place);
	if (compiler->at.record && leaf->kind != ARG_COMM && leaf->kind != ARG_IMMEDIATE)
		return locate_in_record(compiler, leaf, place);
	if (leaf->kind != ARG_VARIABLE || leaf->file)
		return NULL;
	err = place__type(&trial, place, &type);
	if (trial.is_unknown && compiler__find_constant(compiler, leaf->symbol, &constant))
		place__set_value(place, &constant);
	return NULL;
}

/* Go and Rust index an array through a pointer to it, where C would go on to the next array. */
static bool points_to_one_array(const struct source_type *type)
{
	enum source_language language = source_type__language(type);
	struct source_type target = source_type__element(type, &(u64){ 0 });
	__autofree char *name = source_type__name(type);

	return source_type__class(type) == TYPE_POINTER &&
	       source_type__class(&target) == TYPE_ARRAY &&
	       (language == LANGUAGE_GO || (language == LANGUAGE_RUST && *name != '*'));
}

static struct error *take_index(struct compiler *compiler, const struct expr *expr,
				struct place *place)
{
	struct source_type type = { 0 };
	CONTAINER(container);
	OPERAND(index);
	s64 number;

	TRY(compile_number(compiler, expr->operands[1], &index));
	if (operand__is_pointer(&index))
		return error__new(EINVAL, "the index '%s' is a pointer", expr->operands[1]->text);
	/* An array of Fortran has no type until all its indexes are there. */
	error__delete(place__type(compiler, place, &type));
	if (points_to_one_array(&type) && (!operand__is_constant(&index, &number) || number))
		return error__hint(error__new(EINVAL, "'%s' is a pointer to a whole array",
					      expr->operands[0]->text),
				   "for an element, write (*%s)[%s]", expr->operands[0]->text,
				   expr->operands[1]->text);
	if (source_type__indexes_container(&type) &&
	    container__open(compiler, place, &type, &container))
		container__enter(&container, place);
	return place__take_element(compiler, place, &index);
}

static struct error *take_step(struct compiler *compiler, const struct expr *expr,
			       struct place *place)
{
	switch (expr->op) {
	case EXPR_MEMBER:
		return place__take_member(compiler, place, expr->symbol);
	case EXPR_INDEX:
		return take_index(compiler, expr, place);
	case EXPR_DEREF:
		return place__dereference(compiler, place);
	default:
		return place__read(
			compiler, place,
			(struct arg_read){ expr->value, expr->user_memory, expr->is_stack_slot });
	}
}

static struct error *compile_size(struct compiler *compiler, const struct expr *expr,
				  struct operand *value)
{
	const struct expr *operand = expr->operands[0];
	struct compiler trial = { .at = compiler->at };
	__cleanup(error__deletep) struct error *err = NULL;
	struct source_type type = { 0 };
	PLACE(place);

	trial.at.at_return = false;
	trial.at.starts[SPAN_CALL] = NULL;
	if (operand && expr__find_leaf(operand, ARG_RETVAL))
		trial.at = compiler->at;
	if (operand)
		err = locate(&trial, operand, &place) ?: place__type(&trial, &place, &type);
	/* The parser takes a typedef's name for a variable's. */
	if (!operand || (err && expr__is_leaf(operand, ARG_VARIABLE)))
		TRY(compiler__find_type(compiler, operand ? operand->symbol : expr->symbol, &type));
	else
		TRY(take_ptr(err));
	if (source_type__is_reference(&type))
		type = source_type__element(&type, &(u64){ 0 });
	TRY(source_type__complete(&type));
	if (operand && source_type__class(&type) == TYPE_UNKNOWN) {
		TRY(place__load_number(&trial, &place, value));
		type = source_type__of_integer(value->type);
	}
	if (!source_type__size(&type))
		return error__new(EINVAL, "the size in '%s' is not known", expr->text);
	operand__set_number(value, (s64)source_type__size(&type), SIZE_TYPE);
	return NULL;
}

static struct error *compile_character(const struct expr *quoted, struct operand *value)
{
	STRBUF(text);

	token__unquote(quoted->text, ESCAPES_C, &text);
	if (*quoted->text != '\'' || text.len != 1)
		return error__hint(
			error__new(EINVAL, "%s is text, and not a number", quoted->text),
			"strings are compared only by a filter's own tests, outside any arithmetic");
	operand__set_number(value, arch__char_is_signed() ? text.data[0] : (u8)text.data[0],
			    INT_TYPE);
	return NULL;
}

static struct error *compile_bytes(struct compiler *compiler, const struct expr *expr,
				   const struct place *place, struct operand *value)
{
	const struct expr *count = expr->operands[1];
	OPERAND(length);

	if (!count && expr->op == EXPR_STR)
		return place__load_text(compiler, place,
					&(struct type_suffix){ .cast = CAST_STRING }, value);
	if (count)
		TRY(compile_number(compiler, count, &length));
	if (count && operand__is_pointer(&length))
		return error__new(EINVAL, "the length '%s' is a pointer", count->text);
	/* No length needs more than an int, and the upper half of a register may be junk. */
	if (length.style.is_untyped) {
		length.type = INT_TYPE;
		length.is_extended = false;
	}
	return place__load_bytes(compiler, place, count ? &length : NULL,
				 expr->op == EXPR_STR ? SHOW_PLAIN : SHOW_BYTES, value);
}

/* For the operators whose operand is a place, and not a value. */
static struct error *compile_of_place(struct compiler *compiler, const struct expr *expr,
				      struct operand *value)
{
	PLACE(place);

	TRY(locate(compiler, expr->operands[0], &place));
	switch (expr->op) {
	case EXPR_TYPED:
		return place__load_as(compiler, &place, expr, value);
	case EXPR_ADDRESS:
		return place__address(compiler, &place, value);
	case EXPR_LEN:
		return place__load_length(compiler, &place, value);
	default:
		return compile_bytes(compiler, expr, &place, value);
	}
}

static struct error *compile_operator(struct compiler *compiler, const struct expr *expr,
				      struct operand *value)
{
	struct source_type type;
	OPERAND(second);
	OPERAND(third);

	if (expr__is_glob(expr))
		return error__new(EINVAL, "in '%s', a glob can only be one of a filter's own tests",
				  expr->text);
	TRY(compile_number(compiler, expr->operands[0], value));
	if (expr->op == EXPR_CAST)
		return compiler__find_type(compiler, expr->symbol, &type) ?:
			       operand__cast(value, &type, expr->symbol);
	if (expr->op < EXPR_MUL) {
		operand__apply_unary(value, expr);
		return NULL;
	}
	if (!expr->operands[1])
		return error__new(EINVAL, "'%s' is a number, and '%s' is not one",
				  expr->operands[0]->text, expr->word);
	TRY(compile_number(compiler, expr->operands[1], &second));
	if (expr->op != EXPR_CHOICE)
		return operand__apply_binary(value, &second, expr);
	TRY(compile_number(compiler, expr->operands[2], &third));
	operand__choose(value, &second, &third);
	return NULL;
}

static struct error *compute(struct compiler *compiler, const struct expr *expr,
			     struct operand *value)
{
	switch (expr->op) {
	case EXPR_NUMBER:
		operand__set_number(value, expr->value, expr->suffix.type);
		return NULL;
	case EXPR_QUOTED:
		return compile_character(expr, value);
	case EXPR_SIZEOF:
		return compile_size(compiler, expr, value);
	case EXPR_TYPED:
	case EXPR_ADDRESS:
	case EXPR_LEN:
	case EXPR_STR:
	case EXPR_BUF:
		return compile_of_place(compiler, expr, value);
	default:
		return compile_operator(compiler, expr, value);
	}
}

/* With a Rust reference to a Vec, "v[0].len" is the Vec's own member, as it is with any pointer. */
static bool locate_through_pointer(struct compiler *compiler, const struct expr *member,
				   struct place *place)
{
	const struct expr *index = member->operands[0];
	__cleanup(error__deletep) struct error *err = NULL;
	const struct source_site *site = compiler->at.site->source;
	struct compiler trial = *compiler;
	struct source_type type;
	s64 number;

	if (!site || site->language != LANGUAGE_RUST || index->op != EXPR_INDEX ||
	    !expr__is_number(index->operands[1], &number) || number || !expr__path_root(index) ||
	    expr__has(index->operands[0], EXPR_INDEX))
		return false;
	err = locate(&trial, index->operands[0], place) ?: place__type(&trial, place, &type);
	if (err || source_type__class(&type) != TYPE_POINTER)
		return false;
	err = place__dereference(&trial, place)                         ?:
		      place__take_member(&trial, place, member->symbol) ?:
		      place__type(&trial, place, &type);
	return !err;
}

static struct error *locate_here(struct compiler *compiler, const struct expr *expr,
				 struct place *place)
{
	OPERAND(value);

	if (expr->op == EXPR_MEMBER && locate_through_pointer(compiler, expr, place))
		return NULL;
	switch (expr->op) {
	case EXPR_LEAF:
		return locate_leaf(compiler, expr, place);
	case EXPR_MEMBER:
	case EXPR_INDEX:
	case EXPR_DEREF:
	case EXPR_READ:
		return locate(compiler, expr->operands[0], place) ?:
								    take_step(compiler, expr, place);
	case EXPR_AT_EXIT:
		if (!compiler->at.at_return && !compiler->at.starts[SPAN_KEYED])
			return error__hint(
				error__new(EINVAL, "only a return probe or a span has an exit"),
				"write FUNCTION%%return");
		return locate(compiler, expr->operands[0], place);
	case EXPR_AT_USER:
		TRY(locate(compiler, expr->operands[0], place));
		place->base.leads_to_user = true;
		return NULL;
	default:
		TRY(compute(compiler, expr, &value));
		value.leads_to_user |= compiler->user_memory;
		place__set_value(place, &value);
		return NULL;
	}
}

static struct error *locate(struct compiler *compiler, const struct expr *expr, struct place *place)
{
	bool was_at_exit = compiler->at_exit, was_user = compiler->user_memory;
	enum span_kind kind;
	struct error *err;

	TRY(find_start(compiler, expr, &kind));
	compiler->at_exit |= implies_exit(expr);
	compiler->user_memory |= expr->op == EXPR_AT_USER;
	place->text = expr->text;
	err = kind != NR_SPAN_KINDS ? locate_kept(compiler, kind, expr, place) :
				      locate_here(compiler, expr, place);
	place->text = expr->text;
	compiler->at_exit = was_at_exit;
	compiler->user_memory = was_user;
	return err;
}

static struct error *check_size(const struct fetch *fetch)
{
	if (fetch->ops.nr > FETCH_MAX_EXPR_OPS)
		return error__new(E2BIG, "it takes more than %d steps to compute",
				  FETCH_MAX_EXPR_OPS);
	if (fetch__depth(fetch) > FETCH_MAX_EXPR_DEPTH)
		return error__new(E2BIG, "it needs more than %d values at once",
				  FETCH_MAX_EXPR_DEPTH);
	return NULL;
}

/* A field that a span has kept comes with the format of its start. What is computed has none. */
static void set_field_format(const struct expr_site *site, const struct expr *expr,
			     struct operand *value)
{
	if (!expr__is_leaf(expr, ARG_VARIABLE))
		free(take_ptr(value->style.field_format));
	else if (site->record && !fetch__uses(&value->fetch, FETCH_SAVED))
		record__set_format(site->record, expr->symbol, value);
}

struct error *expr__compile(const struct expr *expr, const struct expr_site *site,
			    struct compiled *result)
{
	struct compiler compiler = { .at = *site,
				     .user_memory =
					     site->binary && site->binary->kind == BINARY_USER };
	__cleanup(error__deletep) struct error *err = NULL;
	struct fetch *fetch = &result->value.fetch;
	PLACE(place);

	err = locate(&compiler, expr, &place) ?: place__load_any(&compiler, &place, &result->value);
	result->missing = compiler.missing;
	result->doubt = compiler.doubt;
	result->is_unknown = err && compiler.is_unknown;
	if (result->is_unknown)
		fetch__set_missing(fetch, "%s", err->message);
	else
		TRY(take_ptr(err));
	set_field_format(site, expr, &result->value);
	/* Sites whose types differ share a wider field. */
	if (!expr__path_root(expr) && !result->is_unknown)
		operand__extend(&result->value);
	fetch__settle(fetch);
	if (fetch->missing_reason && result->missing && !expr__path_root(expr))
		fetch__set_missing(fetch, "as for '%s', %s", result->missing->text,
				   fetch->missing_reason);
	return check_size(fetch);
}
