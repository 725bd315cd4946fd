/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_LIST_OUTPUT_H
#define PERF_BPF_PROBE_LIST_OUTPUT_H

/* Printing text that came from a binary, which may hold anything. */

#include <json-c/json.h>

#include "base/alloc.h"

DEFINE_CLEANUP(json_object_put, struct json_object)
#define JSON(name, value) __cleanup(json_object_putp) struct json_object *name = (value)

/* One line, with control characters escaped. */
void list__print(const char *fmt, ...) __printf(1, 2);
void list__print_json(struct json_object *value);

/* A NULL text is JSON's null. */
void json__set_text(struct json_object *object, const char *key, const char *text);
/* As a string, since many readers of JSON cannot hold 64 bits. */
void json__set_hex(struct json_object *object, const char *key, u64 value);
void json__set_int(struct json_object *object, const char *key, s64 value);
void json__set_bool(struct json_object *object, const char *key, bool value);
/* These return what they have added. */
struct json_object *json__add_array(struct json_object *object, const char *key);
struct json_object *json__push_object(struct json_object *array);

#endif
