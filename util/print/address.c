// SPDX-License-Identifier: GPL-2.0-only
#include "print/address.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include "print/text.h"

union socket_address {
	sa_family_t family;
	struct sockaddr_in in;
	struct sockaddr_in6 in6;
	struct sockaddr_un un;
};

bool print__ip_address(struct strbuf *out, const void *data, size_t size, bool json)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr aligned;

	if (size != sizeof(struct in_addr) && size != sizeof(aligned))
		return false;
	memcpy(&aligned, data, size);
	inet_ntop(size == sizeof(aligned) ? AF_INET6 : AF_INET, &aligned, text, sizeof(text));
	print__name(out, text, json);
	return true;
}

static enum socket_text describe_path(const struct sockaddr_un *address, size_t size,
				      struct strbuf *out)
{
	size_t room = min(size - offsetof(struct sockaddr_un, sun_path), sizeof(address->sun_path));
	const char *path = address->sun_path;
	size_t start = room > 1 && !path[0] && path[1];
	size_t end = start + strnlen(path + start, room - start);

	strbuf__addstr(out, start ? "@" : "");
	strbuf__add(out, path + start, end - start);
	return end == room && room < sizeof(address->sun_path) ? SOCKET_TEXT_OPEN_PATH :
								 SOCKET_TEXT_PATH;
}

static void name_family(sa_family_t family, struct strbuf *out)
{
	static const char *const names[] = {
		[AF_UNSPEC] = "UNSPEC",       [AF_NETLINK] = "NETLINK", [AF_PACKET] = "PACKET",
		[AF_BLUETOOTH] = "BLUETOOTH", [AF_CAN] = "CAN",         [AF_ALG] = "ALG",
		[AF_VSOCK] = "VSOCK",         [AF_XDP] = "XDP",
	};

	if (family < ARRAY_SIZE(names) && names[family])
		strbuf__addf(out, "AF_%s", names[family]);
	else
		strbuf__addf(out, "AF_%u", family);
}

enum socket_text socket_address__describe(const void *data, size_t size, struct strbuf *out)
{
	union socket_address address = { .un = { 0 } };

	if (size < sizeof(address.family))
		return SOCKET_TEXT_NONE;
	memcpy(&address, data, min(size, sizeof(address)));
	switch (address.family) {
	case AF_UNIX:
		return describe_path(&address.un, size, out);
	case AF_INET:
		if (size < offsetof(struct sockaddr_in, sin_zero))
			return SOCKET_TEXT_NONE;
		print__ip_address(out, &address.in.sin_addr, sizeof(struct in_addr), false);
		strbuf__addf(out, ":%u", ntohs(address.in.sin_port));
		break;
	case AF_INET6:
		if (size < offsetof(struct sockaddr_in6, sin6_scope_id))
			return SOCKET_TEXT_NONE;
		strbuf__addch(out, '[');
		print__ip_address(out, &address.in6.sin6_addr, sizeof(struct in6_addr), false);
		if (IN6_IS_ADDR_LINKLOCAL(&address.in6.sin6_addr) && address.in6.sin6_scope_id)
			strbuf__addf(out, "%%%u", address.in6.sin6_scope_id);
		strbuf__addf(out, "]:%u", ntohs(address.in6.sin6_port));
		break;
	default:
		name_family(address.family, out);
	}
	return SOCKET_TEXT_ADDRESS;
}
