// SPDX-License-Identifier: GPL-2.0-only
#include "base/json.h"

#include <inttypes.h>

#include "base/text.h"

void json__set_text(struct json_object *object, const char *key, const char *text)
{
	__autofree char *safe = text ? text__escape(text) : NULL;

	json_object_object_add(object, key, safe ? json_object_new_string(safe) : NULL);
}

void json__set_hex(struct json_object *object, const char *key, u64 value)
{
	__autofree char *text = xasprintf("0x%" PRIx64, value);

	json__set_text(object, key, text);
}

void json__set_int(struct json_object *object, const char *key, s64 value)
{
	json_object_object_add(object, key, json_object_new_int64(value));
}

void json__set_u64(struct json_object *object, const char *key, u64 value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

void json__set_bool(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

struct json_object *json__add_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

struct json_object *json__push_object(struct json_object *array)
{
	struct json_object *item = json_object_new_object();

	json_object_array_add(array, item);
	return item;
}

void json__push_text(struct json_object *array, const char *text)
{
	__autofree char *safe = text__escape(text);

	json_object_array_add(array, json_object_new_string(safe));
}

const char *json__text(struct json_object *value)
{
	return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PRETTY |
							     JSON_C_TO_STRING_SPACED |
							     JSON_C_TO_STRING_NOSLASHESCAPE);
}
