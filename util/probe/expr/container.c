// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/container.h"

#include "base/text.h"

#define MAX_PATH 7

enum container_form {
	FORM_LENGTH,     /* the second path leads to the number of elements */
	FORM_END,        /* or to a pointer past the last */
	FORM_GNU_STRING, /* these two are read by their ABIs, as clang leaves their members out */
	FORM_LLVM_STRING,
};

struct container_kind {
	enum source_language language;
	const char *name; /* the start of the type's name, with its namespaces */
	bool is_text;
	enum container_form form;
	const char *data[MAX_PATH], *length[MAX_PATH];
};

/* The first row whose members exist is the one. */
static const struct container_kind kinds[] = {
	{ LANGUAGE_GO, "", true, FORM_LENGTH, { "str" }, { "len" } },
	{ LANGUAGE_GO, "", false, FORM_LENGTH, { "array" }, { "len" } },

	{ LANGUAGE_RUST, "&str", true, FORM_LENGTH, { "data_ptr" }, { "length" } },
	{ LANGUAGE_RUST, "&mut str", true, FORM_LENGTH, { "data_ptr" }, { "length" } },
	{ LANGUAGE_RUST,
	  "alloc::boxed::Box<str,",
	  true,
	  FORM_LENGTH,
	  { "data_ptr" },
	  { "length" } },
	{ LANGUAGE_RUST, "", false, FORM_LENGTH, { "data_ptr" }, { "length" } },
	{ LANGUAGE_RUST,
	  "alloc::string::String",
	  true,
	  FORM_LENGTH,
	  { "vec", "buf", "inner", "ptr", "pointer", "pointer" },
	  { "vec", "len" } },
	{ LANGUAGE_RUST,
	  "alloc::string::String",
	  true,
	  FORM_LENGTH,
	  { "vec", "buf", "ptr", "pointer", "pointer" },
	  { "vec", "len" } },
	{ LANGUAGE_RUST,
	  "alloc::vec::Vec<",
	  false,
	  FORM_LENGTH,
	  { "buf", "inner", "ptr", "pointer", "pointer" },
	  { "len" } },
	{ LANGUAGE_RUST,
	  "alloc::vec::Vec<",
	  false,
	  FORM_LENGTH,
	  { "buf", "ptr", "pointer", "pointer" },
	  { "len" } },

	{ LANGUAGE_CXX, "std::__cxx11::basic_string<char,", true, .form = FORM_GNU_STRING },
	{ LANGUAGE_CXX,
	  "std::basic_string_view<char,",
	  true,
	  FORM_LENGTH,
	  { "_M_str" },
	  { "_M_len" } },
	{ LANGUAGE_CXX,
	  "std::vector<",
	  false,
	  FORM_END,
	  { "_M_impl", "_M_start" },
	  { "_M_impl", "_M_finish" } },
	{ LANGUAGE_CXX,
	  "std::span<",
	  false,
	  FORM_LENGTH,
	  { "_M_ptr" },
	  { "_M_extent", "_M_extent_value" } },
	{ LANGUAGE_CXX, "std::__1::basic_string<char,", true, .form = FORM_LLVM_STRING },
	{ LANGUAGE_CXX,
	  "std::__1::basic_string_view<char,",
	  true,
	  FORM_LENGTH,
	  { "__data_" },
	  { "__size_" } },
	{ LANGUAGE_CXX,
	  "std::__1::basic_string_view<char,",
	  true,
	  FORM_LENGTH,
	  { "__data" },
	  { "__size" } },
	{ LANGUAGE_CXX, "std::__1::vector<", false, FORM_END, { "__begin_" }, { "__end_" } },

	/* Such as nginx's ngx_str_t. */
	{ LANGUAGE_C, "", true, FORM_LENGTH, { "data" }, { "len" } },
};

static const struct value_type BYTE = { .kind = VALUE_UNSIGNED, .size = 1 };

void container__release(struct container *container)
{
	operand__release(&container->data);
	operand__release(&container->count);
}

static struct error *load_path(struct compiler *compiler, const struct place *place,
			       const char *const *path, struct operand *value)
{
	PLACE(member);

	member = place__copy(place);
	for (; *path; path++)
		TRY(place__take_member(compiler, &member, *path));
	return place__load_number(compiler, &member, value);
}

/* If the lowest bit is set, the text is on the heap. Otherwise it follows its doubled length. */
static struct error *open_llvm_string(struct compiler *compiler, const struct place *place,
				      struct container *container)
{
	OPERAND(first);
	OPERAND(inside);
	OPERAND(outside);

	TRY(place__load_bits(compiler, place, 0, 8, &first));
	container->data = operand__copy(&first);
	fetch__add_with(&container->data.fetch, FETCH_AND, 1);
	container->count = operand__copy(&container->data);

	TRY(place__address(compiler, place, &inside));
	fetch__add_with(&inside.fetch, FETCH_ADD, 1);
	TRY(place__load_bits(compiler, place, 128, 64, &outside));
	operand__choose(&container->data, &outside, &inside);
	fetch__add_with(&first.fetch, FETCH_SHR, 1);
	TRY(place__load_bits(compiler, place, 64, 64, &outside));
	operand__choose(&container->count, &outside, &first);
	return NULL;
}

static struct error *open_members(struct compiler *compiler, const struct place *place,
				  const struct source_type *type, const struct container_kind *kind,
				  struct container *container)
{
	struct source_type argument = source_type__argument(type);
	u64 count, size;

	TRY(load_path(compiler, place, kind->data, &container->data));
	TRY(load_path(compiler, place, kind->length, &container->count));
	if (!operand__is_pointer(&container->data))
		return place__mismatch(place, type, "has no pointer");
	container->element = source_type__element(&container->data.source, &count);
	/* Rust's Vec keeps a pointer to bytes, whatever its elements are. */
	if (text__after(kind->name, "alloc::vec::") &&
	    source_type__class(&argument) != TYPE_UNKNOWN)
		container->element = argument;
	TRY(source_type__complete(&container->element));
	size = source_type__size(&container->element);
	if (!size || (kind->is_text && size != 1))
		return place__mismatch(place, type, "has elements of another size");
	if (kind->form == FORM_END) {
		fetch__append(&container->count.fetch, &container->data.fetch);
		fetch__add(&container->count.fetch, FETCH_SUB, 0);
		fetch__add_with(&container->count.fetch, FETCH_SDIV, (s64)size);
	}
	return NULL;
}

static struct error *open_as(struct compiler *compiler, const struct place *place,
			     const struct source_type *type, const struct container_kind *kind,
			     struct container *container)
{
	container->element = source_type__of_integer(BYTE);
	if (kind->form == FORM_LLVM_STRING)
		return open_llvm_string(compiler, place, container);
	if (kind->form != FORM_GNU_STRING)
		return open_members(compiler, place, type, kind, container);
	TRY(place__load_bits(compiler, place, 0, 64, &container->data));
	return place__load_bits(compiler, place, 64, 64, &container->count);
}

/* Whether FETCH is one word of the object at PLACE's base. */
static bool find_offset(const struct place *place, const struct fetch *fetch, u32 *offset)
{
	const struct fetch_op *last = &fetch->ops.v[fetch->ops.nr - !!fetch->ops.nr];

	if (fetch->ops.nr != place->base.fetch.ops.nr + 1 || last->size != sizeof(u64))
		return false;
	*offset = last->value;
	return last->code == FETCH_READ_USER || last->code == FETCH_READ_KERNEL;
}

static void finish(const struct place *place, const struct container_kind *kind,
		   struct container *container)
{
	struct operand *count = &container->count;

	container->is_text = kind->is_text;
	container->is_guess = kind->language == LANGUAGE_C;
	container->has_offsets =
		find_offset(place, &container->data.fetch, &container->pointer_offset) &&
		find_offset(place, &count->fetch, &container->length_offset);
	container->data.source = container->element;
	container->data.source.nr_pointers++;
	operand__check_range(count, NULL, 0);
	value_style__release(&count->style);
	count->style.is_number = true;
	count->source = (struct source_type){ 0 };
	/* Go's len() is an int, and the others' a size_t. */
	count->type = (struct value_type){ .kind = kind->language == LANGUAGE_GO ? VALUE_SIGNED :
										   VALUE_UNSIGNED,
					   .size = 8 };
}

bool container__open(struct compiler *compiler, const struct place *place,
		     const struct source_type *type, struct container *container)
{
	bool is_pointer = source_type__class(type) == TYPE_POINTER;
	struct source_type holder = *type;
	struct error *err = NULL;
	PLACE(object);
	STRBUF(name);
	u64 count;

	if (is_pointer)
		holder = source_type__element(type, &count);
	if (source_type__class(&holder) != TYPE_STRUCT || holder.description != DESCRIBED_BY_DWARF)
		return false;
	die__add_qualifiers(&holder.dwarf.die, &name);
	strbuf__addstr(&name, die__name(&holder.dwarf.die));
	object = place__copy(place);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct container_kind *kind = &kinds[i];

		if (kind->language != source_type__language(&holder) ||
		    !text__after(strbuf__str(&name), kind->name) ||
		    (kind->language == LANGUAGE_C && source_type__size(&holder) > 2 * sizeof(u64)))
			continue;
		if (is_pointer)
			err = place__dereference(compiler, &object);
		is_pointer = false;
		err = err ?: open_as(compiler, &object, &holder, kind, container);
		if (!err) {
			finish(&object, kind, container);
			return true;
		}
		error__delete(take_ptr(err));
		container__release(container);
	}
	return false;
}

bool source_type__indexes_container(const struct source_type *type)
{
	__autofree char *name = source_type__name(type);

	return source_type__class(type) == TYPE_STRUCT || source_type__is_reference(type) ||
	       (source_type__language(type) == LANGUAGE_RUST && *name == '&');
}

void container__enter(struct container *container, struct place *place)
{
	struct source_type array = container->element;

	array.is_array = true;
	place__set_object(place, &container->data, &array);
	fetch__append(&place->count, &container->count.fetch);
}
