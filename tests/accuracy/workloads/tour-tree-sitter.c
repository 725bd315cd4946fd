// SPDX-License-Identifier: GPL-2.0-only
/* Parses a C file, breaks it, parses it again, and then walks and queries the tree. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tree_sitter/api.h>

const TSLanguage *tree_sitter_c(void);

static void walk(TSTreeCursor *cursor)
{
	TSNode node = ts_tree_cursor_current_node(cursor);

	ts_node_next_named_sibling(node);
	ts_node_child_by_field_name(node, "body", 4);
	ts_tree_cursor_current_field_name(cursor);
	if (!ts_tree_cursor_goto_first_child(cursor))
		return;
	walk(cursor);
	if (ts_tree_cursor_goto_next_sibling(cursor))
		walk(cursor);
	ts_tree_cursor_goto_parent(cursor);
}

int main(int argc, char **argv)
{
	static const char pattern[] = "(call_expression function: (identifier) @name)";
	static char text[600];
	TSInputEdit edit = { 300, 301, 301, { 9, 0 }, { 9, 1 }, { 9, 1 } };
	TSQueryCursor *matches = ts_query_cursor_new();
	TSParser *parser = ts_parser_new();
	FILE *file = fopen(argv[1], "r");
	TSTreeCursor cursor;
	TSQueryError error;
	TSQueryMatch match;
	TSTree *old, *new;
	TSQuery *query;
	uint32_t nr;

	if (!file || !fread(text, 1, sizeof(text) - 1, file))
		return 1;
	fclose(file);
	ts_parser_set_language(parser, tree_sitter_c());
	old = ts_parser_parse_string(parser, NULL, text, strlen(text));
	text[edit.start_byte] = '(';
	ts_tree_edit(old, &edit);
	new = ts_parser_parse_string(parser, old, text, strlen(text));
	free(ts_tree_get_changed_ranges(old, new, &nr));
	free(ts_node_string(ts_tree_root_node(new)));
	cursor = ts_tree_cursor_new(ts_tree_root_node(new));
	walk(&cursor);
	query = ts_query_new(tree_sitter_c(), pattern, strlen(pattern), &nr, &error);
	ts_query_cursor_exec(matches, query, ts_tree_root_node(new));
	while (ts_query_cursor_next_match(matches, &match))
		;
	ts_query_delete(query);
	ts_tree_delete(old);
	ts_tree_delete(new);
	ts_parser_delete(parser);
	return 0;
}
