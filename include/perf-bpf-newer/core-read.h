/* SPDX-License-Identifier: GPL-2.0-only */
/* What <bpf/bpf_core_read.h> has gained since libbpf 1.1. See helpers.h. */
#if !defined(PERF_BPF_INCLUDE_NEWER_CORE_READ_H) && !defined(PERF_BPF_NO_NEWER_MACROS)
#define PERF_BPF_INCLUDE_NEWER_CORE_READ_H

/* Gives a pointer the kernel's type, so that its members can be read directly. From Linux 6.2. */
#ifndef bpf_core_cast
void *bpf_rdonly_cast(const void *pointer, unsigned int type_id)
	__attribute__((weak, section(".ksyms")));

#define bpf_core_cast(pointer, type) \
	((typeof(type) *)bpf_rdonly_cast(pointer, bpf_core_type_id_kernel(type)))
#endif

#ifndef BPF_CORE_WRITE_BITFIELD
#define PERF_BPF_MERGE_BITS(type, word, mask, bits) \
	(*(type *)(word) = (*(type *)(word) & ~(mask)) | ((bits) & (mask)))

/* A read shifts the word left and then right, so the difference is the place of the lowest bit. */
#define BPF_CORE_WRITE_BITFIELD(pointer, member, number)                                     \
	({                                                                                   \
		char *_word = (char *)(pointer) + __CORE_RELO(pointer, member, BYTE_OFFSET); \
		unsigned int _size = __CORE_RELO(pointer, member, BYTE_SIZE);                \
		unsigned int _unused = __CORE_RELO(pointer, member, RSHIFT_U64);             \
		unsigned int _lowest = _unused - __CORE_RELO(pointer, member, LSHIFT_U64);   \
		unsigned long long _mask = ~0ULL >> _unused << _lowest;                      \
		unsigned long long _bits = (unsigned long long)(number) << _lowest;          \
		/* Keeps CO-RE from relocating each access, which would change its width. */ \
		__asm__ volatile("" : "+r"(_word));                                          \
		if (_size == 1)                                                              \
			PERF_BPF_MERGE_BITS(unsigned char, _word, _mask, _bits);             \
		else if (_size == 2)                                                         \
			PERF_BPF_MERGE_BITS(unsigned short, _word, _mask, _bits);            \
		else if (_size == 4)                                                         \
			PERF_BPF_MERGE_BITS(unsigned int, _word, _mask, _bits);              \
		else                                                                         \
			PERF_BPF_MERGE_BITS(unsigned long long, _word, _mask, _bits);        \
	})
#endif

#endif
