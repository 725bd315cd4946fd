// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/suffix.h"

#include <netinet/in.h>
#include <sys/un.h>

#include "arch/syscalls.h"
#include "base/log.h"
#include "base/text.h"
#include "probe/expr/kernel-member.h"
#include "probe/expr/path.h"
#include "probe/expr/whole.h"

/* The kernel's own errors start here. A system call's tracepoint can show them. */
#define FIRST_KERNEL_ERRNO 512
#define LAST_ERRNO 531
/* It is added to the number of a 32-bit system call, which then has a name of its own. */
#define COMPAT_SYSCALL_BASE 0x20000000

static const struct type_suffix AS_U32 = { .cast = CAST_TYPE,
					   .type = { .kind = VALUE_UNSIGNED, .size = 4 } };

static const char *errno_name(int number)
{
	static const char *const kernel_names[LAST_ERRNO + 1 - FIRST_KERNEL_ERRNO] = {
		"ERESTARTSYS",
		"ERESTARTNOINTR",
		"ERESTARTNOHAND",
		"ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK",
		"EPROBE_DEFER",
		"EOPENSTALE",
		"ENOPARAM",
		NULL,
		"EBADHANDLE",
		"ENOTSYNC",
		"EBADCOOKIE",
		"ENOTSUPP",
		"ETOOSMALL",
		"ESERVERFAULT",
		"EBADTYPE",
		"EJUKEBOX",
		"EIOCBQUEUED",
		"ERECALLCONFLICT",
		"ENOGRACE",
	};

	return number >= FIRST_KERNEL_ERRNO ? kernel_names[number - FIRST_KERNEL_ERRNO] :
					      strerrorname_np(number);
}

int errno_name__find(const char *name)
{
	for (int number = 1; number <= LAST_ERRNO; number++) {
		if (streq(name, errno_name(number) ?: ""))
			return number;
	}
	return streq(name, "EWOULDBLOCK") ? EWOULDBLOCK : streq(name, "ENOTSUP") ? ENOTSUP : 0;
}

/* The result is a plain number of its own size, which the caller goes on to describe. */
static struct error *load_integer(struct compiler *compiler, const struct place *place,
				  struct operand *value)
{
	bool is_number;

	TRY(place__load(compiler, place, NULL, value));
	TRY(operand__check_number(value, place->text));
	is_number = value->style.is_number;
	operand__extend(value);
	value->source = (struct source_type){ 0 };
	if (value->style.is_untyped)
		return NULL;
	value_style__release(&value->style);
	value->style.is_number = is_number;
	return NULL;
}

/* A result that is above 0 is a count or a descriptor, and no error. */
static bool is_result(const struct compiler *compiler, const struct expr *expr)
{
	const struct expr *root = expr__path_root(expr);

	return root &&
	       (root->kind == ARG_RETVAL ? !expr__has(expr, EXPR_MEMBER) :
					   compiler->at.record && streq(root->symbol ?: "", "ret"));
}

void operand__name_errors(struct operand *value, bool only_negative)
{
	value->style.is_named = true;
	for (int number = 1; number <= LAST_ERRNO; number++) {
		const char *name = errno_name(number);
		__autofree char *negative = name ? xasprintf("-%s", name) : NULL;

		if (value->type.size == 1 && number > INT8_MAX)
			break;
		if (value->type.size >= 4 || value->type.kind == VALUE_SIGNED)
			value_style__add(&value->style, negative, -(u64)number);
		value_style__add(&value->style, only_negative ? NULL : name, number);
	}
}

static struct error *load_errno(struct compiler *compiler, const struct place *place,
				const struct expr *typed, struct operand *value)
{
	bool only_negative = is_result(compiler, typed->operands[0]);
	struct value_style *style = &value->style;

	TRY(load_integer(compiler, place, value));
	if (only_negative && compiler->at.binary && compiler->at.binary->kind == BINARY_USER)
		pr_notice("'%s' shows -1 as -EPERM; for a function that sets errno, add $errno",
			  typed->text);
	/* A register that holds a negative int may have zeros in its upper half. */
	if (style->is_untyped) {
		fetch__add(&value->fetch, FETCH_PICK, 0);
		fetch__add_with(&value->fetch, FETCH_SHR, 12);
		fetch__add_with(&value->fetch, FETCH_EQ, UINT32_MAX >> 12);
		fetch__add_with(&value->fetch, FETCH_MUL, (s64) ~(u64)UINT32_MAX);
		fetch__add(&value->fetch, FETCH_OR, 0);
	}
	if (style->is_untyped || style->is_number)
		value->type.kind = value->type.size < 4 ? value->type.kind : VALUE_SIGNED;
	value->is_extended = false;
	style->is_untyped = false;
	operand__name_errors(value, only_negative);
	return NULL;
}

static struct error *add_compat_syscalls(const struct compat_syscalls *compat,
					 struct operand *value)
{
	struct fetch *fetch = &value->fetch;

	for (size_t i = 0; i < compat->table.nr; i++) {
		const char *known = compat->table.names[i];
		__autofree char *name = known ? xasprintf("%s%s", compat->prefix, known) :
						xasprintf("%s%zu", compat->prefix, i);

		value_style__add(&value->style, name, COMPAT_SYSCALL_BASE + i);
	}
	TRY(fetch__add_task_member(fetch, compat->member, sizeof(u32)));
	fetch__add_with(fetch, FETCH_AND, compat->flag);
	fetch__add_with(fetch, FETCH_NE, 0);
	fetch__add(fetch, FETCH_PICK, 1);
	fetch__add_with(fetch, FETCH_AND, UINT32_MAX);
	fetch__add_with(fetch, FETCH_LT, (s64)compat->table.nr);
	fetch__add(fetch, FETCH_AND, 0);
	fetch__add_with(fetch, FETCH_MUL, COMPAT_SYSCALL_BASE);
	fetch__add(fetch, FETCH_ADD, 0);
	return NULL;
}

static struct error *load_syscall(struct compiler *compiler, const struct place *place,
				  struct operand *value)
{
	struct syscall_table table = arch__syscalls();

	TRY(load_integer(compiler, place, value));
	/* The kernel takes the number as an int. */
	value->type = (struct value_type){ .kind = VALUE_SIGNED, .size = sizeof(int) };
	value->is_extended = false;
	value->style = (struct value_style){ .is_number = true, .is_named = true };
	for (size_t i = 0; i < table.nr; i++)
		value_style__add(&value->style, table.names[i], i);
	if (!arch__compat_syscalls() ||
	    (compiler->at.binary && compiler->at.binary->kind == BINARY_USER))
		return NULL;
	return add_compat_syscalls(arch__compat_syscalls(), value);
}

/* Whether TYPE can be that of pointers to strings, which any register can be. */
static bool may_hold_pointers(const struct source_type *type)
{
	enum type_class class = source_type__class(type);
	u64 count;
	struct source_type element = source_type__element(type, &count);

	if (class != TYPE_POINTER && class != TYPE_ARRAY)
		return class == TYPE_UNKNOWN || class == TYPE_INTEGER;
	class = source_type__class(&element);
	return class == TYPE_POINTER || class == TYPE_VOID ||
	       (class == TYPE_INTEGER && source_type__size(&element) == sizeof(u64));
}

/* For :argv, and for :string[N]. */
static struct error *load_strings(struct compiler *compiler, const struct place *place,
				  const struct type_suffix *suffix, struct operand *value)
{
	__cleanup(fetch__release) struct fetch count = { 0 };
	s64 wanted = suffix->count ?: INT32_MAX;
	struct source_type type;

	TRY(place__type(compiler, place, &type));
	if (!may_hold_pointers(&type))
		return place__mismatch(place, &type, "is not a list of pointers to strings");
	TRY(place__memory(compiler, place, value, &count));
	if (fetch__exists(&count) && !suffix->count) {
		fetch__add_with(&count, FETCH_UDIV, sizeof(u64));
	} else {
		if (fetch__exists(&count)) {
			fetch__add_with(&count, FETCH_GE, wanted * (s64)sizeof(u64));
			fetch__add(&count, FETCH_CHECK, 0);
		}
		fetch__add(&count, FETCH_CONST, wanted);
	}
	operand__make_counted(value, &count, SHOW_LIST);
	value->type.extent = STRING_LIST;
	return NULL;
}

static struct error *load_big_endian(struct compiler *compiler, const struct place *place,
				     struct value_type type, struct operand *value)
{
	const struct type_suffix plain = { .cast = CAST_TYPE, .type = type };
	struct fetch *fetch = &value->fetch;
	struct source_type source;

	TRY(place__type(compiler, place, &source));
	TRY(source_type__class(&source) == TYPE_ARRAY ?
		    place__load_bits(compiler, place, 0, 8 * type.size, value) :
		    place__load(compiler, place, &plain, value));
	/* The result so far is above the value, and takes its bytes from the lowest up. */
	fetch__add(fetch, FETCH_CONST, 0);
	for (u32 i = 0; i < type.size; i++) {
		fetch__add_with(fetch, FETCH_SHL, 8);
		fetch__add(fetch, FETCH_PICK, 1);
		fetch__add_with(fetch, FETCH_SHR, 8 * i);
		fetch__add_with(fetch, FETCH_AND, 0xff);
		fetch__add(fetch, FETCH_OR, 0);
	}
	fetch__drop_second(fetch);
	value->type = type;
	value->style.is_number = value->is_extended = true;
	return NULL;
}

/* Only as many bytes are read as the family has. */
static struct error *load_socket_address(struct compiler *compiler, const struct place *place,
					 struct operand *value)
{
	static const struct {
		sa_family_t family;
		size_t size;
	} families[] = {
		{ AF_INET, offsetof(struct sockaddr_in, sin_zero) },
		{ AF_INET6, offsetof(struct sockaddr_in6, sin6_scope_id) },
		{ AF_UNIX, sizeof(struct sockaddr_un) },
	};
	__cleanup(fetch__release) struct fetch size = { 0 };
	__cleanup(fetch__release) struct fetch length = { 0 };
	struct source_type type;

	TRY(place__type(compiler, place, &type));
	/* No address is that small. glibc declares its parameters as unions of pointers. */
	if (source_type__class(&type) == TYPE_STRUCT && source_type__size(&type) == sizeof(u64))
		TRY(place__load_number(compiler, place, value));
	else
		TRY(place__memory(compiler, place, value, &size));
	fetch__append(&length, &value->fetch);
	fetch__add_read(&length, value->leads_to_user, 0, sizeof(sa_family_t));
	fetch__add(&length, FETCH_CONST, sizeof(sa_family_t));
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		fetch__add(&length, FETCH_PICK, 1);
		fetch__add_with(&length, FETCH_EQ, families[i].family);
		fetch__add_with(&length, FETCH_MUL, (s64)(families[i].size - sizeof(sa_family_t)));
		fetch__add(&length, FETCH_ADD, 0);
	}
	fetch__drop_second(&length);
	operand__make_counted(value, &length, SHOW_SOCKET_ADDRESS);
	return NULL;
}

static struct error *load_ip_number(struct compiler *compiler, const struct place *place,
				    struct operand *value)
{
	if (place->access.reads.nr)
		return place__load(compiler, place, &AS_U32, value);
	TRY(load_integer(compiler, place, value));
	if (value->type.size < 4)
		return error__new(EINVAL, "'%s' is too small for an IP address", place->text);
	/* Anything more is a pointer, and would give a made-up address. */
	if (value->type.size > 4) {
		fetch__add(&value->fetch, FETCH_PICK, 0);
		fetch__add_with(&value->fetch, FETCH_SHR, 32);
		fetch__add_with(&value->fetch, FETCH_EQ, 0);
		fetch__add(&value->fetch, FETCH_CHECK, 0);
	}
	return NULL;
}

static struct error *load_ip(struct compiler *compiler, const struct place *place,
			     struct operand *value)
{
	__autofree char *name = NULL;
	struct source_type type;
	enum type_class class;
	PLACE(object);
	u64 size;

	if (value_type__is_string(place->base.type) && place->base.type.extent == STRING_COUNTED &&
	    place->access.kind == ARG_COMPUTED && !place->access.reads.nr) {
		TRY(place__load(compiler, place, NULL, value));
		value_style__release(&value->style);
		value->style.display = SHOW_IP;
		return NULL;
	}
	object = place__copy(place);
	TRY(place__type(compiler, &object, &type));
	name = source_type__name(&type);
	if (strstr(name, "sockaddr") || source_type__size(&type) == sizeof(struct sockaddr_in6))
		return load_socket_address(compiler, place, value);
	if (source_type__class(&type) == TYPE_POINTER) {
		TRY(place__dereference(compiler, &object));
		TRY(place__type(compiler, &object, &type));
	}
	class = source_type__class(&type);
	size = source_type__size(&type);
	if (class == TYPE_INTEGER || class == TYPE_UNKNOWN)
		TRY(load_ip_number(compiler, &object, value));
	else if (size == sizeof(struct in_addr))
		TRY(place__load_bits(compiler, &object, 0, 32, value));
	else if (size == sizeof(struct in6_addr) || class == TYPE_STRUCT)
		TRY(place__load_bytes(compiler, &object, NULL, SHOW_IP, value));
	if (!value->type.size || (class == TYPE_STRUCT && size != 4 && size != 16 &&
				  source_type__language(&type) == LANGUAGE_C))
		return error__hint(
			place__mismatch(place, &type, "is not an IP address"),
			"one has 4 or 16 bytes, as in buf(P, 16):ip; for a struct sockaddr, write :sockaddr");
	if (!value_type__is_string(value->type)) {
		value->type = AS_U32.type;
		value->is_extended = false;
	}
	value_style__release(&value->style);
	value->style.display = SHOW_IP;
	return NULL;
}

static struct error *load_symbol(struct compiler *compiler, const struct place *place,
				 struct operand *value)
{
	TRY(place__load_number(compiler, place, value));
	if (value->type.size != sizeof(u64))
		return error__new(EINVAL, "'%s' is too small for an address", place->text);
	value_style__release(&value->style);
	value->style.display = SHOW_SYMBOL;
	value->type.kind = VALUE_HEX;
	value->source = (struct source_type){ 0 };
	return NULL;
}

struct error *place__load_as(struct compiler *compiler, const struct place *place,
			     const struct expr *typed, struct operand *value)
{
	const struct type_suffix *suffix = &typed->suffix;

	switch (suffix->cast) {
	case CAST_STRING:
	case CAST_USTRING:
		if (suffix->count)
			return load_strings(compiler, place, suffix, value);
		return place__load_text(compiler, place, suffix, value);
	case CAST_BIG_ENDIAN:
		return load_big_endian(compiler, place, suffix->type, value);
	case CAST_ERRNO:
		return load_errno(compiler, place, typed, value);
	case CAST_IP:
		return load_ip(compiler, place, value);
	case CAST_SOCKADDR:
		return load_socket_address(compiler, place, value);
	case CAST_SYMBOL:
		return load_symbol(compiler, place, value);
	case CAST_WHOLE:
		return place__load_whole(compiler, place, value);
	case CAST_PATH:
		return place__load_path(compiler, place, is_result(compiler, typed->operands[0]),
					value);
	case CAST_SYSCALL:
		return load_syscall(compiler, place, value);
	case CAST_ARGV:
		return load_strings(compiler, place, suffix, value);
	default:
		return suffix->count ? place__load_array(compiler, place, suffix, value) :
				       place__load(compiler, place, suffix, value);
	}
}
