// SPDX-License-Identifier: GPL-2.0-only
/* All that is read to find the library that a command would load. */
#include "probe/binary/linker.h"

#include "fuzz.h"
#include "probe/binary/command-words.h"
#include "symbol/library-name.h"

/* The input is every file that is opened: the program, its libraries, ld.so.cache and a script. */
FUZZ_TARGET(linker, FUZZ_BYTES)
{
	__cleanup(launches__release) struct launches launches = { 0 };
	__autofree char *text = xstrndup(data, min(size, (size_t)256));
	const struct linker_env env = { -1, "program", text, text };
	char *const argv[] = { "sh", "script", text, NULL };
	STRLIST(paths);

	fuzz__serve("", data, size);
	linker__find_needed(&env, "libc", &paths);
	linker__find_available(&env, "libc", &paths);
	array__for_each(path, &paths)
		fuzz__touch_text(*path);
	launches__find(&launches, argv);
	array__for_each(launch, &launches)
		fuzz__touch_text(launch->program);
	REQUIRE(library_name__is_version(text, text));
	library_name__matches(text, text);
}
