// SPDX-License-Identifier: GPL-2.0-only
/* Writes a small image in five formats and reads each back, then uses some more of stb. */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_C_LEXER_IMPLEMENTATION
#define STB_DXT_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#define STB_RECT_PACK_IMPLEMENTATION
#define STB_SPRINTF_IMPLEMENTATION
#include <string.h>

#include "stb_c_lexer.h"
#include "stb_dxt.h"
#include "stb_image.h"
#include "stb_image_write.h"
#include "stb_perlin.h"
#include "stb_rect_pack.h"
#include "stb_sprintf.h"

#define SIDE 18

static int tour_images(void)
{
	static const char *const names[] = { "a.png", "a.jpg", "b.jpg", "a.bmp", "a.tga", "a.hdr" };
	static unsigned char pixels[SIDE * SIDE * 3];
	static float light[SIDE * SIDE * 3];
	unsigned char block[16];
	int width, height, depth;

	for (int i = 0; i < SIDE * SIDE * 3; i++) {
		light[i] =
			i % 7 ? i % 31 / 31.0F : stb_perlin_noise3(i / 9.0F, 0.5F, 0, 0, 0, 0) + 1;
		pixels[i] = light[i] * 127;
	}
	stbi_write_png(names[0], SIDE, SIDE, 3, pixels, 0);
	stbi_write_jpg(names[1], SIDE, SIDE, 3, pixels, 60);
	stbi_write_jpg(names[2], SIDE, SIDE, 3, pixels, 95);
	stbi_write_bmp(names[3], SIDE, SIDE, 3, pixels);
	stbi_write_tga(names[4], SIDE, SIDE, 3, pixels);
	stbi_write_hdr(names[5], SIDE, SIDE, 3, light);
	for (int i = 0; i < 6; i++) {
		stbi_set_flip_vertically_on_load(i & 1);
		if (!stbi_info(names[i], &width, &height, &depth))
			return 1;
		stbi_image_free(stbi_load(names[i], &width, &height, &depth, 1 + i % 4));
		stbi_image_free(stbi_loadf(names[i], &width, &height, &depth, 0));
		stbi_image_free(stbi_load_16(names[i], &width, &height, &depth, 4));
		stb_compress_dxt_block(block, &pixels[64 * i], i & 1, STB_DXT_HIGHQUAL);
	}
	return 0;
}

int main(void)
{
	char text[256], store[64];
	stbrp_context packer;
	stbrp_node nodes[32];
	stbrp_rect rects[12];
	stb_lexer lexer;

	stbsp_snprintf(text, sizeof(text), "x = %d + %.3f * 0x%x; /* c */ f(\"%s\\n\", '%c') >= %g",
		       -12, 2.5, 255, "text", 'c', 1e20);
	stb_c_lexer_init(&lexer, text, text + strlen(text), store, sizeof(store));
	while (stb_c_lexer_get_token(&lexer))
		;
	for (int i = 0; i < 12; i++)
		rects[i] = (stbrp_rect){ .w = 1 + i * 5 % 13, .h = 1 + i };
	stbrp_init_target(&packer, 32, 32, nodes, 32);
	stbrp_pack_rects(&packer, rects, 12);
	return tour_images();
}
