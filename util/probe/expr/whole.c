// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/whole.h"

#include <inttypes.h>

#include "base/log.h"
#include "probe/expr/container.h"

#define MAX_NESTING 16
#define MAX_LAYOUT_PARTS 8192
/* Of a struct that is in registers. Its words wait on the stack of the fetch. */
#define MAX_SPILLED_SIZE 96

static const struct type_suffix AS_STRING = { .cast = CAST_STRING };

void operand__make_counted(struct operand *address, const struct fetch *length,
			   enum value_display display)
{
	struct operand counted = {
		.type = { .kind = address->leads_to_user ? VALUE_USER_STRING : VALUE_KERNEL_STRING,
			  .size = 8,
			  .extent = STRING_COUNTED },
		.style = { .display = display, .is_text = display == SHOW_PLAIN },
	};

	fetch__append(&counted.fetch, length);
	fetch__append(&counted.fetch, &address->fetch);
	operand__move(address, &counted);
}

static void set_layout(struct operand *value, struct value_layout *layout)
{
	value->style.display = SHOW_LAYOUT;
	value->style.is_text = false;
	value->style.layout = xmalloc(sizeof(*layout));
	*value->style.layout = *layout;
	*layout = (struct value_layout){ 0 };
}

struct layout_maker {
	struct compiler *compiler;
	u32 size;     /* of the value, with the texts so far */
	u32 nr_texts; /* that it may still get */
	u32 nr_parts;
	bool is_trial; /* it starts no others, which would multiply with each level */
};

static struct error *describe(struct layout_maker *maker, struct source_type type, int depth,
			      struct value_layout *layout);

static void add_word(struct value_layout *layout, const char *name, u32 offset, bool is_number)
{
	array__add(&layout->parts, { .kind = LAYOUT_NUMBER,
				     .name = xstrdup(name),
				     .first_bit = 8ULL * offset,
				     .nr_bits = 64,
				     .style.is_number = is_number });
}

/* A string gets its text. Rust's other containers hide two words under levels of wrappers. */
static bool describe_container(struct layout_maker *maker, const struct source_type *type,
			       struct value_layout *layout)
{
	struct compiler trial = { .at = maker->compiler->at, .user_memory = true };
	CONTAINER(container);
	OPERAND(nowhere);
	PLACE(object);

	object.text = "";
	operand__set_number(&nowhere, 0, SIZE_TYPE);
	place__set_object(&object, &nowhere, type);
	if (!container__open(&trial, &object, type, &container) || container.is_guess ||
	    !container.has_offsets)
		return false;
	if (container.is_text && maker->nr_texts &&
	    maker->size + LAYOUT_TEXT_SIZE <= WHOLE_MAX_SIZE) {
		layout->kind = LAYOUT_TEXT;
		layout->nr_bits = layout->nr_bits ?: 128;
		layout->pointer_offset = container.pointer_offset;
		layout->length_offset = container.length_offset;
		layout->copy_offset = maker->size;
		maker->size += LAYOUT_TEXT_SIZE;
		maker->nr_texts--;
		return true;
	}
	if (source_type__language(type) != LANGUAGE_RUST)
		return false;
	layout->kind = LAYOUT_STRUCT;
	add_word(layout, "data", container.pointer_offset, false);
	add_word(layout, "len", container.length_offset, true);
	return true;
}

static struct error *describe_struct(struct layout_maker *maker, const struct source_type *type,
				     int depth, struct value_layout *layout)
{
	__cleanup(freep) struct type_parts parts = { 0 };

	TRY(source_type__list_parts(type, &parts));
	layout->kind = parts.are_variants ? LAYOUT_VARIANT : LAYOUT_STRUCT;
	layout->tag_first_bit = parts.tag_first_bit;
	layout->tag_nr_bits = parts.tag_nr_bits;
	array__for_each(part, &parts.list) {
		struct value_layout *member;

		/* The elements of a flexible member are not in the struct. */
		if (source_type__class(&part->type) == TYPE_ARRAY &&
		    !source_type__size(&part->type))
			continue;
		member = array__push(&layout->parts);
		TRY(describe(maker, part->type, depth + 1, member));
		member->name = *part->name ? xstrdup(part->name) : NULL;
		member->first_bit = part->first_bit;
		member->has_tag = part->has_tag;
		member->tag = part->tag;
		if (part->nr_bits && member->kind == LAYOUT_NUMBER)
			member->nr_bits = min(part->nr_bits, 64U);
		if (member->first_bit > layout->nr_bits ||
		    member->nr_bits > layout->nr_bits - member->first_bit)
			return error__new(EINVAL, "its member '%s' lies outside it", part->name);
	}
	return NULL;
}

static struct error *describe_elements(struct layout_maker *maker,
				       const struct source_type *element, int depth,
				       struct value_layout *layout)
{
	u32 nr_texts = maker->nr_texts;

	layout->kind = LAYOUT_ARRAY;
	maker->nr_texts = 0;
	TRY(describe(maker, *element, depth + 1, array__push(&layout->parts)));
	maker->nr_texts = nr_texts;
	return NULL;
}

static u32 count_texts(struct compiler *compiler, const struct source_type *type, int depth)
{
	__cleanup(value_layout__release) struct value_layout layout = { 0 };
	struct layout_maker trial = { .compiler = compiler,
				      .nr_texts = LAYOUT_MAX_TEXTS,
				      .is_trial = true };

	error__delete(describe(&trial, *type, depth, &layout));
	return LAYOUT_MAX_TEXTS - trial.nr_texts;
}

static struct error *describe_series(struct layout_maker *maker, const struct source_type *element,
				     u64 count, int depth, struct value_layout *layout)
{
	layout->kind = LAYOUT_SERIES;
	for (u64 i = 0; i < count; i++) {
		struct value_layout *part = array__push(&layout->parts);

		TRY(describe(maker, *element, depth + 1, part));
		part->first_bit = i * part->nr_bits;
	}
	return NULL;
}

/* The elements get their texts only if there is room for those of all. */
static struct error *describe_array(struct layout_maker *maker, const struct source_type *element,
				    int depth, struct value_layout *layout)
{
	u64 count = layout->nr_bits / 8 / source_type__size(element);
	u32 nr_texts = maker->nr_texts && !maker->is_trial ?
			       count_texts(maker->compiler, element, depth + 1) :
			       0;

	return nr_texts && count && count <= maker->nr_texts / nr_texts ?
		       describe_series(maker, element, count, depth, layout) :
		       describe_elements(maker, element, depth, layout);
}

static struct error *describe(struct layout_maker *maker, struct source_type type, int depth,
			      struct value_layout *layout)
{
	struct source_type element;
	struct value_type scalar;
	u64 count;

	if (depth > MAX_NESTING || ++maker->nr_parts > MAX_LAYOUT_PARTS)
		return error__new(E2BIG, "it has more than %d parts, or %d levels of them",
				  MAX_LAYOUT_PARTS, MAX_NESTING);
	error__delete(source_type__complete(&type));
	layout->kind = LAYOUT_BYTES;
	layout->nr_bits = 8 * min(source_type__size(&type), (u64)UINT32_MAX);
	switch (source_type__class(&type)) {
	case TYPE_INTEGER:
	case TYPE_FLOAT:
	case TYPE_POINTER:
		scalar = source_type__scalar(&type, &layout->style);
		layout->kind = LAYOUT_NUMBER;
		layout->is_signed = scalar.kind == VALUE_SIGNED;
		return NULL;
	case TYPE_ARRAY:
		element = source_type__element(&type, &count);
		if (source_type__is_char(&element))
			layout->kind = LAYOUT_CHARS;
		else if (source_type__size(&element))
			return describe_array(maker, &element, depth, layout);
		return NULL;
	case TYPE_STRUCT:
		if (describe_container(maker, &type, layout))
			return NULL;
		return describe_struct(maker, &type, depth, layout);
	default:
		return NULL;
	}
}

/* Marks the bytes that are not padding. */
static void mark_bytes(const struct value_layout *layout, u64 first_bit, bool *is_needed)
{
	bool is_struct = layout->kind == LAYOUT_STRUCT || layout->kind == LAYOUT_SERIES ||
			 layout->kind == LAYOUT_VARIANT;
	u64 start = first_bit + (is_struct ? layout->tag_first_bit : 0);
	u64 end = start + (is_struct ? layout->tag_nr_bits : layout->nr_bits);

	for (u64 byte = start / 8;
	     end > start && byte < min(DIV_ROUND_UP(end, 8), (u64)MAX_SPILLED_SIZE); byte++)
		is_needed[byte] = true;
	array__for_each(part, &layout->parts) {
		if (is_struct)
			mark_bytes(part, first_bit + part->first_bit, is_needed);
	}
}

/* For a value that has no address: puts it together from its pieces. */
static struct error *spill(struct compiler *compiler, const struct place *place,
			   const struct value_layout *layout, struct fetch *fetch)
{
	bool is_needed[MAX_SPILLED_SIZE] = { false };
	u32 size = layout->nr_bits / 8;
	OPERAND(run);

	mark_bytes(layout, 0, is_needed);
	for (u32 word = DIV_ROUND_UP(size, 8U); word--;) {
		u32 end = min(size, 8 * word + 8);

		fetch__add(fetch, FETCH_CONST, 0);
		for (u32 at = 8 * word, len; at < end; at += len ?: 1) {
			for (len = 0; at + len < end && is_needed[at + len];)
				len++;
			if (!len)
				continue;
			TRY(place__load_bits(compiler, place, 8 * at, 8 * len, &run));
			fetch__append(fetch, &run.fetch);
			if (at % 8)
				fetch__add_with(fetch, FETCH_SHL, 8 * (at % 8));
			fetch__add(fetch, FETCH_OR, 0);
		}
	}
	array__add(&fetch->ops, { .code = FETCH_SPILL, .size = size });
	return NULL;
}

static struct error *load_object(struct compiler *compiler, const struct place *place,
				 struct source_type type, struct operand *value)
{
	__cleanup(value_layout__release) struct value_layout layout = { 0 };
	__cleanup(fetch__release) struct fetch length = { 0 };
	__cleanup(error__deletep) struct error *err = NULL;
	struct layout_maker maker = { .compiler = compiler, .nr_texts = LAYOUT_MAX_TEXTS };
	u64 size;

	TRY(source_type__complete(&type));
	size = source_type__size(&type);
	if (!size)
		return error__hint(
			place__mismatch(place, &type, "has no known size"),
			"name an element, or give a length: buf(%s, LENGTH) or %s:u32[COUNT]",
			place->text, place->text);
	if (size > WHOLE_MAX_SIZE)
		return error__hint(
			error__new(E2BIG, "'%s' has %" PRIu64 " bytes, and a value has at most %d",
				   place->text, size, WHOLE_MAX_SIZE),
			"name a member or an element");
	maker.size = size;
	TRY(error__wrap(describe(&maker, type, 0, &layout), "'%s' cannot be shown whole",
			place->text));
	err = place__address(compiler, place, value);
	if ((err || value->fetch.missing_reason) && size <= MAX_SPILLED_SIZE) {
		operand__release(value);
		value->leads_to_user = compiler->user_memory;
		operand__make_counted(value, &length, SHOW_LAYOUT);
		TRY(spill(compiler, place, &layout, &value->fetch));
	} else {
		TRY(take_ptr(err));
		fetch__add(&length, FETCH_CONST, (s64)size);
		operand__make_counted(value, &length, SHOW_LAYOUT);
	}
	set_layout(value, &layout);
	return NULL;
}

/* For an array whose length is known only at run time. */
static struct error *load_elements(struct compiler *compiler, const struct place *place,
				   struct operand *value)
{
	__cleanup(value_layout__release) struct value_layout layout = { 0 };
	struct layout_maker maker = { .compiler = compiler };
	u64 count;
	struct source_type element = source_type__element(&place->object, &count);
	u64 size = source_type__size(&element), nr_texts = count_texts(compiler, &element, 1);

	TRY(place__load_bytes(compiler, place, NULL, SHOW_BYTES, value));
	if (size == 1 && source_type__class(&element) == TYPE_INTEGER &&
	    !source_type__is_bool(&element))
		return NULL;
	/* Elements with strings are of use only with their text, so fewer are copied. */
	count = nr_texts && size && size < WHOLE_MAX_SIZE ?
			min(LAYOUT_MAX_TEXTS / nr_texts,
			    (WHOLE_MAX_SIZE - sizeof(u64)) / (size + nr_texts * LAYOUT_TEXT_SIZE)) :
			0;
	if (count) {
		layout.nr_bits = 8 * count * size;
		layout.is_counted = true;
		maker.size = count * size + sizeof(u64);
		maker.nr_texts = LAYOUT_MAX_TEXTS;
	}
	TRY(count ? describe_series(&maker, &element, count, 0, &layout) :
		    describe_elements(&maker, &element, 0, &layout));
	set_layout(value, &layout);
	return NULL;
}

/* If PLACE is a container, or points to one, makes INSIDE the array of its elements. */
static bool open_container(struct compiler *compiler, const struct place *place,
			   const struct source_type *type, struct place *inside,
			   struct container *container)
{
	if (!container__open(compiler, place, type, container))
		return false;
	inside->text = place->text;
	container__enter(container, inside);
	return true;
}

struct error *place__load_whole(struct compiler *compiler, const struct place *place,
				struct operand *value)
{
	struct source_type type;
	PLACE(object);

	object = place__copy(place);
	TRY(place__type(compiler, &object, &type));
	if (source_type__class(&type) == TYPE_POINTER) {
		TRY(place__dereference(compiler, &object));
		TRY(place__type(compiler, &object, &type));
	}
	if (source_type__class(&type) != TYPE_STRUCT && source_type__class(&type) != TYPE_ARRAY)
		return place__mismatch(place, &type, "is not a struct");
	return load_object(compiler, &object, type, value);
}

static struct error *load_aggregate(struct compiler *compiler, const struct place *place,
				    const struct source_type *type, struct operand *value)
{
	struct source_type element;
	CONTAINER(container);
	PLACE(inside);
	u64 count;

	if (place->at_entry && !container__open(compiler, place, type, &container))
		return place__load(compiler, place, NULL, value);
	container__release(&container);
	if (open_container(compiler, place, type, &inside, &container) &&
	    !(container.is_guess && place->is_dereferenced))
		return container.is_text ?
			       place__load_bytes(compiler, &inside, NULL, SHOW_PLAIN, value) :
			       load_elements(compiler, &inside, value);
	if (source_type__class(type) == TYPE_STRUCT)
		return load_object(compiler, place, *type, value);
	element = source_type__element(type, &count);
	if (source_type__is_char(&element))
		return place__load(compiler, place, &AS_STRING, value);
	return fetch__exists(&place->count) ? load_elements(compiler, place, value) :
					      load_object(compiler, place, *type, value);
}

static void note_bytes(struct operand *value)
{
	struct source_type target;
	u64 count;

	if (!operand__is_pointer(value) || value->source.description == DESCRIBED_BY_NAME)
		return;
	target = source_type__element(&value->source, &count);
	value->style.may_be_text = source_type__class(&target) == TYPE_INTEGER &&
				   source_type__size(&target) == 1 &&
				   !source_type__is_bool(&target);
}

/* The bytes of a variant that the enum does not hold are junk. */
static void note_small_enum(const struct place *place, const struct operand *value)
{
	__cleanup(freep) struct type_parts parts = { 0 };

	if (source_type__language(&value->source) != LANGUAGE_RUST ||
	    source_type__class(&value->source) != TYPE_STRUCT || place->is_dereferenced)
		return;
	error__delete(source_type__list_parts(&value->source, &parts));
	if (parts.are_variants)
		pr_notice(
			"'%s' is read as the bits of its tag and its value; '%s:struct' shows it as Rust does",
			place->text, place->text);
}

struct error *place__load_any(struct compiler *compiler, const struct place *place,
			      struct operand *value)
{
	__cleanup(error__deletep) struct error *not_number = NULL;
	struct source_type type;
	enum type_class class;

	if (!place->at_entry) {
		not_number = place__load(compiler, place, place->prefers_text ? &AS_STRING : NULL,
					 value);
		note_bytes(value);
		if (!not_number)
			note_small_enum(place, value);
		/* A small struct is a number, unless a "*" has asked for the whole. */
		if (!not_number &&
		    !(place->is_dereferenced && source_type__class(&value->source) == TYPE_STRUCT))
			return NULL;
		if (compiler->is_unknown)
			return take_ptr(not_number);
	}
	TRY(place__type(compiler, place, &type));
	class = source_type__class(&type);
	/* Fortran and Ada describe their arrays in ways that only their indexes follow. */
	if ((class != TYPE_STRUCT && class != TYPE_ARRAY) ||
	    (not_number && source_type__language(&type) == LANGUAGE_OTHER))
		return take_ptr(not_number);
	return load_aggregate(compiler, place, &type, value);
}

struct error *place__load_text(struct compiler *compiler, const struct place *place,
			       const struct type_suffix *suffix, struct operand *value)
{
	struct source_type type;
	CONTAINER(container);
	PLACE(inside);

	TRY(place__type(compiler, place, &type));
	if (open_container(compiler, place, &type, &inside, &container) &&
	    source_type__size(&container.element) == 1) {
		TRY(place__load_bytes(compiler, &inside, NULL, SHOW_PLAIN, value));
		/* Unasked, a pointer to one is counted by its address, as it always was. */
		value->style.is_text = source_type__class(&type) == TYPE_STRUCT;
		return NULL;
	}
	return place__load(compiler, place, suffix, value);
}

/* 0 unless LENGTH is a constant. */
static u64 constant_of(const struct fetch *length)
{
	return length->ops.nr == 1 && length->ops.v->code == FETCH_CONST ? length->ops.v->value : 0;
}

struct error *place__load_bytes(struct compiler *compiler, const struct place *place,
				struct operand *length, enum value_display display,
				struct operand *value)
{
	__cleanup(fetch__release) struct fetch size = { 0 };
	struct source_type type;
	CONTAINER(container);
	PLACE(inside);
	u64 max_count;

	TRY(place__type(compiler, place, &type));
	/* Beside a length, a pointer to a struct of C is only an address. */
	if (open_container(compiler, place, &type, &inside, &container) &&
	    !(container.is_guess && source_type__class(&type) == TYPE_POINTER && length))
		place = &inside;
	TRY(place__memory(compiler, place, value, &size));
	if (!length && !fetch__exists(&size) && source_type__class(&type) == TYPE_STRUCT)
		fetch__add(&size, FETCH_CONST, (s64)source_type__size(&type));
	if (!length && !fetch__exists(&size))
		return error__new(EINVAL, "the length of '%s' is not known: write buf(%s, LENGTH)",
				  place->text, place->text);
	max_count = constant_of(length ? &length->fetch : &size);
	if (length)
		operand__check_range(length, fetch__exists(&size) ? &size : NULL, 0);
	operand__make_counted(value, length ? &length->fetch : &size, display);
	value->style.max_count = max_count;
	return NULL;
}

struct error *place__load_array(struct compiler *compiler, const struct place *place,
				const struct type_suffix *suffix, struct operand *value)
{
	__cleanup(value_layout__release) struct value_layout layout = { 0 };
	struct source_type element = source_type__of_integer(suffix->type);
	struct layout_maker maker = { .compiler = compiler };
	OPERAND(length);

	operand__set_number(&length, (s64)suffix->count * suffix->type.size, SIZE_TYPE);
	TRY(place__load_bytes(compiler, place, &length, SHOW_LAYOUT, value));
	layout.nr_bits = 8ULL * suffix->count * suffix->type.size;
	TRY(describe_elements(&maker, &element, 0, &layout));
	set_layout(value, &layout);
	return NULL;
}

/* Turns a string into its length. */
static struct error *measure(const struct place *place, struct operand *text)
{
	struct fetch *fetch = &text->fetch;
	u64 limit = text->style.max_length;

	if (text->type.extent > STRING_COUNTED || text->style.display == SHOW_LAYOUT ||
	    fetch__uses(fetch, FETCH_COMM) ||
	    (fetch->ops.nr == 1 && fetch__uses(fetch, FETCH_SAVED) &&
	     value_type__is_string(place->base.type)))
		return error__new(EINVAL, "the length of '%s' cannot be taken", place->text);
	if (text->type.extent == STRING_COUNTED) {
		fetch__add(fetch, FETCH_DROP, 0);
	} else {
		array__add(&fetch->ops, { .code = FETCH_TEXT_LENGTH,
					  .size = min(limit, (u64)FETCH_MAX_TEXT_LENGTH),
					  .value = text->type.kind == VALUE_USER_STRING });
	}
	value_style__release(&text->style);
	text->style.is_number = true;
	text->type = SIZE_TYPE;
	text->source = (struct source_type){ 0 };
	return NULL;
}

struct error *place__load_length(struct compiler *compiler, const struct place *place,
				 struct operand *value)
{
	struct source_type type, element;
	CONTAINER(container);
	u64 count;

	TRY(place__type(compiler, place, &type));
	if (container__open(compiler, place, &type, &container)) {
		operand__move(value, &container.count);
		return NULL;
	}
	element = source_type__element(&type, &count);
	if (source_type__class(&type) == TYPE_ARRAY && !source_type__is_char(&element)) {
		operand__set_number(value, (s64)count, SIZE_TYPE);
		if (!fetch__exists(&place->count))
			return count ? NULL : place__mismatch(place, &type, "has no known length");
		value->style.is_literal = false;
		fetch__release(&value->fetch);
		fetch__append(&value->fetch, &place->count);
		return NULL;
	}
	TRY(place__load(compiler, place, &AS_STRING, value));
	return measure(place, value);
}
