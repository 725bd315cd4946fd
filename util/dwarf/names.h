/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_NAMES_H
#define PERF_BPF_DWARF_NAMES_H

/*
 * Names as a user writes them, against the full names that C++ and Rust give to functions, such as
 * "ns::Box<int>::get(char const*) const". What the user leaves out is not compared: the signature,
 * template arguments, outer scopes. Text only.
 */

#include "base/compiler.h"

/* From worst to best. Of several functions, the user means those that match best. */
enum name_match {
	NAME_DIFFERS,
	NAME_MATCHES_TAIL_UNQUALIFIED,
	NAME_MATCHES_TAIL,        /* outer scopes were left out */
	NAME_MATCHES_UNQUALIFIED, /* a signature was given, but not the "const" or "&" after it */
	NAME_MATCHES_WHOLE,
};

enum name_match source_name__match(const char *typed, const char *full);
/* Whether TYPED is a glob: the stars of "f(char *)" and of "operator*" do not make one. */
bool source_name__is_glob(const char *typed);
/* The last component alone, without signature or template arguments. The caller frees it. */
char *source_name__last(const char *name);
/* The length of NAME without its signature. */
size_t source_name__len(const char *name);

#endif
