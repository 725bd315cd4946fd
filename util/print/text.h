/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_TEXT_H
#define PERF_BPF_PRINT_TEXT_H

/* Numbers and strings for output that is made millions of times, as text or as JSON. */

#include "base/strbuf.h"

void print__u64(struct strbuf *out, u64 value);
void print__s64(struct strbuf *out, s64 value);
void print__s128(struct strbuf *out, __int128 value);
/* To three digits, with a binary prefix: "1.50Ki", "118Mi". */
void print__with_prefix(struct strbuf *out, __int128 value);
/* With "0x". */
void print__hex(struct strbuf *out, u64 value);
/* At least WIDTH characters, with FILL before the digits. */
void print__padded(struct strbuf *out, u64 value, size_t width, char fill);
/* With the fewest digits that tell it from its neighbours of SIZE bytes, 4 or 8. */
void print__float(struct strbuf *out, double value, size_t size, bool json);
/* To three digits, with a unit: "512ns", "1.05ms". */
void print__duration(struct strbuf *out, __int128 ns);

/*
 * In double quotes, up to a NUL or MAX_LEN bytes. The result is safe on a terminal. A byte that is
 * not UTF-8 becomes \xNN; in JSON, those four characters.
 */
void print__string(struct strbuf *out, const char *text, size_t max_len, bool json);
/* Likewise, but a NUL does not end it. */
void print__chars(struct strbuf *out, const char *text, size_t len, bool json);
/* What that puts between the quotes. */
void print__escaped(struct strbuf *out, const char *text, size_t len, bool json);
/* The same for bytes that are not UTF-8. In JSON, each is the character with its number. */
void print__escaped_bytes(struct strbuf *out, const char *bytes, size_t size, bool json);
/* A name: in JSON a string, in text the same without quotes. */
void print__name(struct strbuf *out, const char *name, bool json);
/* Two hexadecimal digits for each byte; in JSON, in quotes. */
void print__bytes(struct strbuf *out, const void *data, size_t size, bool json);
/* " KEY=" in text; in JSON, "KEY": with a comma before it unless an object has just begun. */
void print__key(struct strbuf *out, const char *key, bool json);

/* The SIZE (1 to 8) bytes at DATA, which need not be aligned. */
u64 print__load(const void *data, size_t size, bool is_signed);
/* NR_BITS is from 1 to 64. */
u64 print__load_bits(const void *data, u64 first_bit, u32 nr_bits, bool is_signed);
double print__load_float(const void *data, size_t size);

#endif
