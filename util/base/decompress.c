// SPDX-License-Identifier: GPL-2.0-only
#include "base/decompress.h"

#define ZLIB_CONST
#include <limits.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK_SIZE 65536
#define XZ_MEMORY_LIMIT (256U << 20)
#define GZIP_WINDOW (16 + MAX_WBITS)

/* Each of these stops once OUT is past MAX_SIZE, and returns whether the stream ended well. */

static bool read_gzip(const void *data, size_t size, size_t max_size, struct strbuf *out)
{
	z_stream stream = { .next_in = data, .avail_in = min(size, (size_t)UINT_MAX) };
	int status = inflateInit2(&stream, GZIP_WINDOW);

	while (status == Z_OK && out->len <= max_size) {
		stream.next_out = strbuf__extend(out, CHUNK_SIZE);
		stream.avail_out = CHUNK_SIZE;
		status = inflate(&stream, Z_NO_FLUSH);
		strbuf__truncate(out, out->len - stream.avail_out);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

static bool read_xz(const void *data, size_t size, size_t max_size, struct strbuf *out)
{
	lzma_stream stream = { .next_in = data, .avail_in = size };
	lzma_ret status = lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0);

	while (status == LZMA_OK && out->len <= max_size) {
		stream.next_out = strbuf__extend(out, CHUNK_SIZE);
		stream.avail_out = CHUNK_SIZE;
		status = lzma_code(&stream, LZMA_FINISH);
		strbuf__truncate(out, out->len - stream.avail_out);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool read_zstd(const void *data, size_t size, size_t max_size, struct strbuf *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { .src = data, .size = size };
	size_t status = 1;

	while (stream && status && !ZSTD_isError(status) && out->len <= max_size) {
		ZSTD_outBuffer chunk = { strbuf__extend(out, CHUNK_SIZE), CHUNK_SIZE, 0 };

		status = ZSTD_decompressStream(stream, &chunk, &in);
		strbuf__truncate(out, out->len - (CHUNK_SIZE - chunk.pos));
		if (in.pos == in.size && chunk.pos < CHUNK_SIZE)
			break;
	}
	ZSTD_freeDStream(stream);
	return status == 0;
}

static const struct compression {
	const char *name, *magic;
	bool (*read)(const void *data, size_t size, size_t max_size, struct strbuf *out);
} formats[] = {
	{ "gzip", "\037\213", read_gzip },
	{ "xz", "\3757zXZ", read_xz },
	{ "zstd", "\050\265\057\375", read_zstd },
};

static const struct compression *format_of(const void *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t len = strlen(formats[i].magic);

		if (size >= len && memcmp(data, formats[i].magic, len) == 0)
			return &formats[i];
	}
	return NULL;
}

bool decompress__recognises(const void *data, size_t size)
{
	return format_of(data, size);
}

struct error *decompress(const void *data, size_t size, size_t max_size, struct strbuf *out)
{
	const struct compression *format = format_of(data, size);
	bool ended;

	if (!format)
		return error__new(EINVAL, "it is not gzip, xz or zstd data");
	ended = format->read(data, size, max_size, out);
	if (out->len > max_size)
		return error__new(EFBIG, "it unpacks to more than %zu bytes", max_size);
	return ended ? NULL : error__new(EINVAL, "its %s data is damaged", format->name);
}
