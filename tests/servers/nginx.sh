#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description="nginx's requests and its TLS, judged by its access log"
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/servers.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

test_setup 'start_nginx "location /cached { open_file_cache max=10; }"'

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

# nginx reads its clock once for each turn of its loop, so on a busy machine its times are rough.
test_expect_success 'cookbook: requests that overlap have the counts and times of the log' '
	: >"$NGINX_LOG" &&
	live_recipe uris "${CURL_HTTP[@]}" -Z --parallel-immediate --no-progress-meter \
		"http://localhost/{slow,fast}?[1-5]" http://localhost/missing >/dev/null &&
	in_microseconds <out | tail -n +3 >rows &&
	expect_eq "$(awk "{ print \$7, \$8 }" rows | sort -k2 | xargs)" \
		"$(jq -r .uri "$NGINX_LOG" | sort | uniq -c | xargs)" &&
	expect_grep " 5  /slow$" out &&
	while read -r _ mean _ _ _ max _ uri; do
		logged=($(jq -s --arg uri $uri "map(select(.uri == \$uri).seconds * 1e6) | add / length, max | round" \
			"$NGINX_LOG")) &&
		expect_between $((logged[0] - 50000)) $mean $((logged[0] + 50000)) &&
		expect_between $((logged[1] - 80000)) $max $((logged[1] + 80000)) || return 1
	done <rows
'

# Sends every byte in a request's body, and gets a file with every byte.
exchange_bytes() {
	perl -e 'print map chr, 0 .. 255' >body &&
		cat body body >"$NGINX_ROOT/bytes" &&
		printf 'GET /bytes HTTP/1.0\r\nContent-Length: 256\r\n\r\n' | cat - body >request &&
		openssl s_client -quiet -unix "$TEST_ROOT/nginx/https" <request >reply &&
		wait_until test -s "$NGINX_LOG"
}

# expect_plaintext FILE: its lines have the request and the reply.
expect_plaintext() {
	python3 - "$1" <<-\EOF
		import codecs, re, sys
		calls = re.findall(rb'data="(.*)" retval=(\d+)$', open(sys.argv[1], "rb").read(), re.M)
		found = [(codecs.escape_decode(data)[0], int(size)) for data, size in calls]
		wanted = [open(name, "rb").read() for name in ("request", "reply")]
		assert found == [(data, len(data)) for data in wanted], found
	EOF
}

test_expect_success 'cookbook: the plaintext of TLS is what the client sent and got, byte for byte' '
	: >"$NGINX_LOG" &&
	live_recipe tls exchange_bytes &&
	tail -c 512 reply | cmp - "$NGINX_ROOT/bytes" &&
	expect_plaintext out &&
	expect_eq "$(grep -o "func=SSL_[a-z]*" out | xargs)" "func=SSL_read func=SSL_write" &&
	expect_eq "$(wc -c <reply)" "$(jq .sent "$NGINX_LOG")"
'

test_expect_success 'cookbook: the same, recorded, and read by stock perf' '
	: >"$NGINX_LOG" &&
	extract_recipe tls && sed -i "s/perf-bpf trace/perf-bpf record/" tls.sh &&
	watch_recipe tls exchange_bytes &&
	samples tls__return >lines &&
	expect_plaintext lines
'

descriptors() {
	find "/proc/$NGINX_PID/fd" -type l -printf '%f %l\n' | sort
}

has_new_sockets() {
	descriptors | comm -13 before - >new && [ "$(grep -c socket: new)" = "$1" ]
}

# Two files stay in nginx's cache, and three connections stay idle. All else is closed again.
leave_open() {
	touch "$NGINX_ROOT"/cached{1,2} &&
		"${CURL_HTTP[@]}" "http://localhost/{fast,missing,cached1,cached2}?[1-3]" >/dev/null || return
	python3 - "$TEST_ROOT/nginx/http" <<-\EOF &
		import signal, socket, sys
		connections = [socket.socket(socket.AF_UNIX) for _ in range(3)]
		for connection in connections:
		    connection.connect(sys.argv[1])
		signal.pause()
	EOF
	test_when_finished "kill $!" && wait_until has_new_sockets 3
}

test_expect_success 'cookbook: the descriptors that stay open are those in /proc' '
	descriptors >before &&
	live_recipe descriptors leave_open &&
	expect_eq "$(wc -l <new)" 5 &&
	awk "/^ +[0-9]+$/ { count = \$1 } count && /nginx/ { print count, \$1; count = 0 }" out >actual &&
	test_cmp - actual <<-EOF
	$(grep -c socket: new) ngx_event_accept
	$(grep -c "$NGINX_ROOT/cached" new) ngx_open_file_wrapper
	EOF
'

test_done
