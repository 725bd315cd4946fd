// SPDX-License-Identifier: GPL-2.0-only
#include "bpf_skel/frame.h"

#include "../lib/harness.h"

#define NR_ROUNDS 1000

TEST(each_kind_of_frame_gives_back_what_was_packed)
{
	for (int round = 0; round < NR_ROUNDS; round++) {
		u32 file = random__below(FRAME_MAX_FILES),
		    runtime = random__below(FRAME_MAX_RUNTIMES);
		u64 value = random__u64() >> 8, detail = random__u64();
		struct frame in_file = frame__in_file(file, (u32)value);
		struct frame sent = frame__in_runtime(runtime, value, detail);
		struct frame received = frame__unpack((__u64[]){ sent.word, sent.detail }, 2);

		EXPECT_EQ(frame__kind(frame__at(value)), FRAME_ADDRESS);
		EXPECT_EQ(frame__kind(frame__at(~value)), FRAME_KERNEL);
		EXPECT_EQ(frame__value(frame__at(~value)), ~value);
		EXPECT_EQ(frame__kind(in_file), FRAME_FILE);
		EXPECT_EQ(frame__file(in_file), file);
		EXPECT_EQ(frame__value(in_file), (u32)value);
		EXPECT_EQ(frame__unpack((__u64[]){ in_file.word, detail }, 2).detail, 0);
		EXPECT_EQ(frame__kind(received), FRAME_RUNTIME);
		EXPECT_EQ(frame__runtime(received), runtime);
		EXPECT_EQ(frame__value(received), value);
		EXPECT_EQ(received.detail, detail);
	}
}
