/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_PROG_TERM_H
#define PERF_BPF_LOADER_IMAGE_PROG_TERM_H

/* The terms "prog:GLOB=off", "prog:GLOB=on" and "prog:GLOB.attach=PLACE". Text only. */

#include "event/spec.h"
#include "loader/image/image.h"

#define PROG_TERM_PREFIX "prog:"

/*
 * Changes the `section_name` or `is_off` of each of the image's programs that TERM matches. TERM's
 * key starts with the prefix. It is an error if it matches none.
 */
struct error *image__apply_prog_term(struct image *image, const struct event_term *term);

#endif
