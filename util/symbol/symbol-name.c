// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/symbol-name.h"

#include "base/text.h"
#include "symbol/demangle.h"

static const struct {
	const char *word;
	enum clone_kind kind;
} suffixes[] = {
	{ "constprop", CLONE_CHANGED }, { "isra", CLONE_CHANGED },
	{ "clone", CLONE_CHANGED },     { "specialized", CLONE_CHANGED },
	{ "argprom", CLONE_CHANGED },   { "argelim", CLONE_CHANGED },
	{ "part", CLONE_PART },         { "cold", CLONE_COLD },
	{ "lto_priv", CLONE_NONE },     { "llvm", CLONE_NONE },
	{ "localalias", CLONE_NONE },   { "__uniq", CLONE_NONE },
	{ "__part", CLONE_COLD },       { "eh", CLONE_COLD },
};

/* Whether TEXT, which starts with a dot, is nothing but known suffixes and numbers. */
static bool parse_suffixes(const char *text, enum clone_kind *kind)
{
	*kind = CLONE_NONE;
	while (*text++ == '.') {
		size_t len = strcspn(text, "."), i = 0;

		while (i < ARRAY_SIZE(suffixes) &&
		       (strlen(suffixes[i].word) != len || !text__after(text, suffixes[i].word)))
			i++;
		if (i < ARRAY_SIZE(suffixes))
			*kind = max(*kind, suffixes[i].kind);
		else if (!len || strspn(text, "0123456789") != len)
			return false;
		text += len;
	}
	return true;
}

/*
 * Go's names have dots too, after the package and in closures such as "f.func1" and "f.func1.2".
 * Those are not suffixes.
 */
enum clone_kind symbol_name__clone_kind(const char *name, size_t *base_len)
{
	const char *dot = strchr(name, '.');
	enum clone_kind kind;

	/* A dot inside one of Rust's mangled names comes before the closing 'E'. */
	while (dot && name[0] == '_' && name[1] == 'Z' && !parse_suffixes(dot, &kind))
		dot = strchr(dot + 1, '.');
	if (!dot || dot == name || !parse_suffixes(dot, &kind) ||
	    (kind != CLONE_COLD && kind != CLONE_NONE && !strchr(dot + 1, '.') && name[0] != '_')) {
		kind = CLONE_NONE;
		dot = NULL;
	}
	if (base_len)
		*base_len = dot ? (size_t)(dot - name) : strlen(name);
	return kind;
}

char *symbol_name__base(const char *name)
{
	size_t len;

	symbol_name__clone_kind(name, &len);
	return xstrndup(name, len);
}

char *symbol_name__source(const char *name, bool with_params)
{
	__autofree char *base = symbol_name__base(name);

	return demangle(base, with_params) ?: take_ptr(base);
}
