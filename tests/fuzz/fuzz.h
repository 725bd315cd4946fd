/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TESTS_FUZZ_H
#define PERF_BPF_TESTS_FUZZ_H

/* The targets of the one fuzzing program. $FUZZ_TARGET chooses among them. */

#include "base/error.h"
#include "base/strbuf.h"

enum fuzz_input {
	FUZZ_BYTES,
	FUZZ_TEXT, /* it has no NUL but the one that follows it */
	FUZZ_ELF,  /* mutations keep the sections where they are */
};

typedef void fuzz_fn(const char *data, size_t size);
void fuzz__register(const char *name, enum fuzz_input input, fuzz_fn *run);

#define FUZZ_TARGET(name, input)                                       \
	static fuzz_fn fuzz_##name;                                    \
	static __attribute__((constructor)) void register_##name(void) \
	{                                                              \
		fuzz__register(#name, input, fuzz_##name);             \
	}                                                              \
	static void fuzz_##name(const char *data, size_t size __maybe_unused)

#define REQUIRE(condition) ((condition) ? (void)0 : fuzz__fail(__FILE__, __LINE__, #condition))
__noreturn void fuzz__fail(const char *file, int line, const char *what);

/* Whether ERR is NULL. Frees it, once it is known to have something to say. */
bool succeeds(struct error *err);
/* Reads each byte, so that a pointer or a length that is wrong is caught. */
void fuzz__touch(const void *data, size_t size);
void fuzz__touch_text(const char *text);
/* Requires valid UTF-8, with no control character but newlines and tabs. */
void fuzz__require_plain(const char *text, size_t size);
/* Requires one JSON object. */
void fuzz__require_json(const char *text, size_t size);

/* The path of a file that holds the input, until the next call. */
const char *fuzz__file(const void *data, size_t size);
/* For the rest of this run, each file or entry of the DWARF cache whose name ends so holds DATA. */
void fuzz__serve(const char *suffix, const void *data, size_t size);
/* The path of a sound file that make-seeds has made, until the next call. */
const char *fuzz__fixture(const char *name);

/* Asks the probe layer for the sites, values and types of such a build of sources/program.c. */
void fuzz__ask_about(const char *fixture);

struct kallsyms;
/* Looks its symbols up, and releases it. */
void fuzz__use_kallsyms(struct kallsyms *kallsyms);

/* Changes one part of the ELF file in place. False if it has no sections to go by. */
bool fuzz__mutate_elf(u8 *data, size_t size, unsigned int seed);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);

#endif
