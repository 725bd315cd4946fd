#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="nginx's requests and its TLS, judged by its access log"
. "$(dirname "$0")/../lib/test.sh"
. "$(dirname "$0")/../lib/servers.sh"

test_setup 'start_nginx'

test_expect_success 'the status and the bytes of each TLS request are those in the log' '
	: >"$NGINX_LOG" &&
	head -c 100000 /dev/zero >"$NGINX_ROOT/large" &&
	test_when_finished "rm \"$NGINX_ROOT/large\"" &&
	perf-bpf trace -p $NGINX_PID --json -o out \
		--probe "exec=$NGINX;ngx_http_free_request r->headers_out.status r->connection->sent r->uri.len" \
		--probe "exec=libssl;SSL_write%return bytes=\$retval:s32" --filter "bytes > 0" \
		--probe "exec=libssl;SSL_read%return bytes=\$retval:s32" --filter "bytes > 0" -- \
		"${CURL_HTTPS[@]}" https://localhost/{fast,slow,large,missing,slow} >/dev/null &&
	fields() {
		jq -c --arg name "$1" "select(.event | contains(\$name)) | .fields" out
	} &&
	expect_eq "$(wc -l <"$NGINX_LOG")" 5 &&
	expect_eq "$(fields ngx_http_free_request)" \
		"$(jq -c "{status, sent, len: .uri | length}" "$NGINX_LOG")" &&
	expect_eq "$(fields SSL_write | jq -s "map(.bytes) | add")" \
		"$(jq -s "map(.sent) | add" "$NGINX_LOG")" &&
	expect_eq "$(fields SSL_read | jq -s "map(.bytes) | add")" \
		"$(jq -s "map(.received) | add" "$NGINX_LOG")"
'

test_done
