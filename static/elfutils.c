// SPDX-License-Identifier: GPL-2.0-only
/*
 * The archives of elfutils 0.192 call these, but were packed without them. Each is the C library's
 * function on a struct that starts with a tree's root. We never share a handle between threads,
 * so a lock that may follow the root is left alone.
 */
#include <elfutils/version.h>
#include <search.h>
#include <stddef.h>

#if _ELFUTILS_VERSION == 192

void *eu_tsearch(const void *key, void **root, comparison_fn_t order);
void *eu_tfind(const void *key, void **root, comparison_fn_t order);
void *eu_tdelete(const void *key, void **root, comparison_fn_t order);
void eu_tdestroy(void **root, void (*release)(void *item));
void eu_search_tree_init(void **root);
void eu_search_tree_fini(void **root, void (*release)(void *item))
	__attribute__((alias("eu_tdestroy")));

void *eu_tsearch(const void *key, void **root, comparison_fn_t order)
{
	return tsearch(key, root, order);
}

void *eu_tfind(const void *key, void **root, comparison_fn_t order)
{
	return tfind(key, root, order);
}

void *eu_tdelete(const void *key, void **root, comparison_fn_t order)
{
	return tdelete(key, root, order);
}

void eu_tdestroy(void **root, void (*release)(void *item))
{
	tdestroy(*root, release);
	eu_search_tree_init(root);
}

void eu_search_tree_init(void **root)
{
	*root = NULL;
}

#endif
