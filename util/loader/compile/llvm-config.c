// SPDX-License-Identifier: GPL-2.0-only
/* The syntax is git's: [section], key = value, "quotes", backslash escapes, # and ; comments. */
#include "loader/compile/llvm-config.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/near.h"

#define CONFIG_MAX_SIZE (1U << 20)
#define LINE_BLANKS " \t\r\v\f"
#define UTF8_BOM "\xef\xbb\xbf"

static const struct {
	const char *name;
	size_t offset;
} string_keys[] = {
	{ "clang-path", offsetof(struct llvm_config, clang_path) },
	{ "clang-opt", offsetof(struct llvm_config, clang_opt) },
	{ "clang-bpf-cmd-template", offsetof(struct llvm_config, cmd_template) },
	{ "kbuild-dir", offsetof(struct llvm_config, kbuild_dir) },
	{ "kbuild-opts", offsetof(struct llvm_config, kbuild_opts) },
	{ "opts", offsetof(struct llvm_config, llc_opts) },
};

static char **string_slot(struct llvm_config *config, size_t key)
{
	return (char **)((char *)config + string_keys[key].offset);
}

static struct error *unknown_key(const char *key)
{
	NEAR_NAMES(near, key);
	STRBUF(valid);

	for (size_t i = 0; i < ARRAY_SIZE(string_keys); i++) {
		near_names__offer(&near, string_keys[i].name);
		strbuf__add_item(&valid, ", ", string_keys[i].name);
	}
	near_names__offer(&near, "dump-obj");
	return error__hint(
		near_names__hint(&near, error__new(EINVAL, "[llvm] has no key '%s'", key)),
		"its keys are %s and dump-obj", valid.data);
}

/* VALUE is NULL for a key that stands alone. */
static struct error *set_key(struct llvm_config *config, const char *key, const char *value)
{
	if (strcasecmp(key, "dump-obj") == 0) {
		if (!text__to_bool(!value ? "yes" : value[0] ? value : "no", &config->dump_obj))
			return error__new(EINVAL, "dump-obj is true or false, not '%s'", value);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(string_keys); i++) {
		if (strcasecmp(key, string_keys[i].name) != 0)
			continue;
		if (!value)
			return error__new(EINVAL, "'%s' needs '= VALUE'", key);
		free(*string_slot(config, i));
		*string_slot(config, i) = xstrdup(value);
		return NULL;
	}
	return unknown_key(key);
}

static char unescape(char ch)
{
	switch (ch) {
	case 'n':
		return '\n';
	case 't':
		return '\t';
	case 'b':
		return '\b';
	default:
		return ch;
	}
}

/* Leaves POS at the end of the value's last line. False if a quote is left open. */
static bool read_value(const char **pos, struct strbuf *value)
{
	const char *at = *pos + strspn(*pos, LINE_BLANKS);
	bool quoted = false;
	size_t solid_len = 0;

	for (; *at && *at != '\n' && (quoted || !strchr("#;", *at)); at++) {
		if (*at == '\\' && at[1]) {
			const char *after = at + 1 + strspn(at + 1, LINE_BLANKS);

			if (*after == '\n') {
				at = after;
				continue;
			}
			strbuf__addch(value, unescape(*++at));
		} else if (*at == '"') {
			quoted = !quoted;
		} else {
			strbuf__addch(value, *at);
			if (!quoted && isspace((unsigned char)*at))
				continue;
		}
		solid_len = value->len;
	}
	strbuf__truncate(value, solid_len);
	*pos = strchrnul(at, '\n');
	return !quoted;
}

static struct error *read_entry(struct llvm_config *config, const char **pos, bool in_llvm)
{
	size_t len = strcspn(*pos, "=#;\n");
	__autofree char *key = xstrndup(*pos, len);
	bool has_value = (*pos)[len] == '=', closed;
	STRBUF(value);

	*pos += len + has_value;
	closed = read_value(pos, &value);
	if (!in_llvm || (!len && !has_value))
		return NULL;
	if (!closed)
		return error__new(EINVAL, "a quote is not closed");
	return set_key(config, text__trim(key), has_value ? strbuf__str(&value) : NULL);
}

static bool read_section_is_llvm(const char **pos)
{
	size_t len = strcspn(++*pos, "]\n");
	__autofree char *name = xstrndup(*pos, len);

	*pos += len + ((*pos)[len] == ']');
	return strcasecmp(text__trim(name), "llvm") == 0;
}

static unsigned int line_of(const char *text, const char *pos)
{
	unsigned int line = 1;

	for (; text < pos; text++)
		line += *text == '\n';
	return line;
}

struct error *llvm_config__parse(struct llvm_config *config, const char *path, const char *text)
{
	const char *pos = text__after(text, UTF8_BOM) ?: text;
	bool in_llvm = false;

	while (*(pos += strspn(pos, TEXT_BLANKS))) {
		const char *start = pos;
		struct error *err;

		if (*pos == '[') {
			in_llvm = read_section_is_llvm(&pos);
			continue;
		}
		err = read_entry(config, &pos, in_llvm);
		if (err)
			return error__wrap(err, "%s:%u", path, line_of(text, start));
	}
	return NULL;
}

static struct error *read_file(struct llvm_config *config, const char *path, bool check_owner)
{
	__autoclose int path_fd = open(path, O_PATH | O_CLOEXEC);
	__autofree char *checked = file__fd_path(path_fd);
	__autoclose int fd = -1;
	STRBUF(text);
	struct stat st;

	if (path_fd < 0 || fstat(path_fd, &st) < 0)
		return NULL;
	/* It names commands to run, and sudo may have kept another user's HOME. */
	if (check_owner && st.st_uid != 0 && st.st_uid != geteuid()) {
		pr_warning("'%s' is ignored: it belongs to neither this user nor root", path);
		return NULL;
	}
	fd = open(checked, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error__errno("cannot open '%s'", path);
	TRY(file__read_fd(fd, path, CONFIG_MAX_SIZE, &text));
	if (strlen(strbuf__str(&text)) != text.len)
		return error__hint(error__new(EINVAL, "'%s' holds NUL bytes", path),
				   "save it as UTF-8 text");
	return llvm_config__parse(config, path, strbuf__str(&text));
}

static bool env_is_true(const char *name)
{
	const char *text = getenv(name);
	bool value;

	return text && text__to_bool(text, &value) && value;
}

struct error *llvm_config__read(struct llvm_config *config)
{
	const char *only = getenv("PERF_CONFIG"), *home = getenv("HOME");
	__autofree char *own = NULL;

	if (only)
		return read_file(config, only, false);
	if (!env_is_true("PERF_CONFIG_NOSYSTEM"))
		TRY(read_file(config, "/etc/perfconfig", false));
	if (!home || !home[0] || env_is_true("PERF_CONFIG_NOGLOBAL"))
		return NULL;
	own = xasprintf("%s/.perfconfig", home);
	return read_file(config, own, true);
}

void llvm_config__release(struct llvm_config *config)
{
	for (size_t i = 0; i < ARRAY_SIZE(string_keys); i++)
		free(*string_slot(config, i));
	*config = (struct llvm_config){ 0 };
}

struct error *llvm_config__split_options(const char *text, struct strlist *words)
{
	for (const char *at = text ?: ""; *(at += strspn(at, TEXT_BLANKS));) {
		bool keep_quotes = text__after(at, "-D");
		char quote = 0;
		STRBUF(word);

		for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
			bool is_quote = quote ? *at == quote : *at == '"' || *at == '\'';

			if (is_quote)
				quote = quote ? '\0' : *at;
			if (!is_quote || keep_quotes)
				strbuf__addch(&word, *at);
		}
		if (quote)
			return error__new(EINVAL, "a quote is not closed in the options '%s'",
					  text);
		strlist__add(words, strbuf__str(&word));
	}
	return NULL;
}
