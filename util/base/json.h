/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_JSON_H
#define PERF_BPF_BASE_JSON_H

/*
 * JSON documents that are built whole, by json-c. Lines that are made by the million use
 * print/text.h.
 */

#include <json-c/json.h>

#include "base/alloc.h"

DEFINE_CLEANUP(json_object_put, struct json_object)
#define JSON(name, value) __cleanup(json_object_putp) struct json_object *name = (value)

/* Text may come from a binary, and is escaped for terminals. A NULL text is JSON's null. */
void json__set_text(struct json_object *object, const char *key, const char *text);
/* As a string, since many readers of JSON cannot hold 64 bits. */
void json__set_hex(struct json_object *object, const char *key, u64 value);
void json__set_int(struct json_object *object, const char *key, s64 value);
void json__set_u64(struct json_object *object, const char *key, u64 value);
void json__set_bool(struct json_object *object, const char *key, bool value);
/* These return what they have added. */
struct json_object *json__add_array(struct json_object *object, const char *key);
struct json_object *json__push_object(struct json_object *array);
void json__push_text(struct json_object *array, const char *text);

/* Indented. The text lasts until VALUE is changed or released. */
const char *json__text(struct json_object *value);

#endif
