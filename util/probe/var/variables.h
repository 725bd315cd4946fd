/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_VARIABLES_H
#define PERF_BPF_PROBE_VAR_VARIABLES_H

/* The variables that are in scope at a site, for listings and hints. */

#include "probe/code/source-site.h"

struct source_variable {
	char *name;
	char *type_name; /* "struct file *" */
	bool is_parameter;
	bool is_scalar;   /* it can be fetched without naming a member */
	bool is_readable; /* at this site */
};

struct source_variables {
	ARRAY(struct source_variable) list; /* parameters in their order, then locals */
};

void source_variables__release(struct source_variables *variables);
/* What is in scope at SITE, globals aside: for $params, $vars and -V. */
void source_variables__list(struct debuginfo *info, const struct source_site *site,
			    struct source_variables *variables);

/* For a value that no site has: adds near names, where it is available, and what is readable. */
struct error *variables__hint(struct debuginfo *info, const struct source_site *site,
			      const char *variable, struct error *err) __must_check;

#endif
