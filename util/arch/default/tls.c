// SPDX-License-Identifier: GPL-2.0-only
/* There is no $errno. */
#include "arch/tls.h"

const char *arch__thread_pointer_member(void)
{
	return NULL;
}

bool arch__thread_pointer_may_be_stale(void)
{
	return false;
}

bool arch__decode_tls_getter(struct code_span code __maybe_unused,
			     struct tls_place *place __maybe_unused)
{
	return false;
}
