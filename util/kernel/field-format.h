/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_FIELD_FORMAT_H
#define PERF_BPF_KERNEL_FIELD_FORMAT_H

/* Finds the part of a tracepoint's print format that shows one field. Text only. */

#include "base/strbuf.h"

/*
 * Appends to OUT a copy of the format file TEXT that prints only the field NAME, as in
 * "%d,%d", MAJOR(REC->dev), MINOR(REC->dev). False if the format has nothing better for that field
 * than a decimal number or its text.
 */
bool field_format__extract(const char *text, const char *name, struct strbuf *out);
/* The name of the field that such a copy prints, to be freed. */
char *field_format__name(const char *copy);

#endif
