// SPDX-License-Identifier: GPL-2.0-only
/* A variable of each kind that can be set, and two that cannot. */
const volatile signed char small;
unsigned long large = 1;
_Bool on;
enum {
	PLAIN,
	URGENT = -2
} kind;
char name[8];
const int fixed = 3;
void *pointer;
