# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# PostgreSQL, nginx and Redis for one script on the host. Source it after test.sh, and start a
# server in a set-up. Each runs as nobody and listens only on Unix sockets in $TEST_ROOT/NAME.

SERVER_BIN=$GUEST_CACHE/servers/bin
PATH=$SERVER_BIN:$PATH
AS_NOBODY=(setpriv --reuid nobody --regid nogroup --clear-groups)

[ -e "$GUEST_CACHE/servers/complete" ] || error "the servers are missing: run 'make deps'"

# server_directory NAME
server_directory() {
	install -d -m 700 -o nobody "$TEST_ROOT/$1"
}

# run_server NAME SIGNAL COMMAND...: starts it as $!, with its output in NAME/log. It gets SIGNAL
# when the script ends, and from the kernel if the script is killed.
run_server() {
	env -C "$TEST_ROOT/$1" "${AS_NOBODY[@]}" --pdeathsig "$2" "${@:3}" \
		</dev/null >>"$TEST_ROOT/$1/log" 2>&1 &
	cleanup "kill -$2 $! && wait $!"
}

# await_server NAME COMMAND...: until COMMAND succeeds.
await_server() {
	wait_until "${@:2}" || fail "$1 has not started: $(tail "$TEST_ROOT/$1/log")"
}

# start_postgres [--SETTING=VALUE...]: psql and pgbench then need no options.
start_postgres() {
	local directory=$TEST_ROOT/postgres
	POSTGRES=$SERVER_BIN/postgres POSTGRES_LOG=$directory/log
	unset "${!PG@}"
	export PGHOST=$directory PGUSER=postgres PGDATABASE=postgres

	server_directory postgres &&
		env -C "$directory" "${AS_NOBODY[@]}" initdb --no-sync -A trust -U postgres data ||
		return
	run_server postgres INT postgres -D data -k "$directory" --listen_addresses= --fsync=off \
		--autovacuum=off --jit=off --log_min_duration_statement=0 --log_line_prefix='%p ' "$@"
	POSTGRES_PID=$!
	await_server postgres pg_isready -q
}

# postgres_statements: "PID<tab>MILLISECONDS<tab>TEXT" for each logged statement that has succeeded.
postgres_statements() {
	sed -n 's/^\([0-9]*\) LOG:  duration: \([0-9.]*\) ms  statement: /\1\t\2\t/p' "$POSTGRES_LOG"
}

# start_nginx [DIRECTIVES]: one worker, with those further directives in its server block. It serves
# the files in $NGINX_ROOT and its counters at /status. /slow is answered ten times a second.
start_nginx() {
	local directory=$TEST_ROOT/nginx master
	# nginx logs a request after it has answered, and before it closes the connection. So curl
	# reads to the end, and the log is complete when it exits.
	local curl=(curl -q --silent --show-error --ignore-content-length -H 'Connection: close')
	NGINX=$SERVER_BIN/nginx NGINX_ROOT=$directory/html NGINX_LOG=$directory/access.json
	CURL_HTTP=("${curl[@]}" --unix-socket "$directory/http")
	CURL_HTTPS=("${curl[@]}" --unix-socket "$directory/https" --cacert "$directory/cert.pem")

	server_directory nginx && mkdir "$NGINX_ROOT" &&
		echo fast >"$NGINX_ROOT/fast" && echo slow >"$NGINX_ROOT/slow" &&
		env -C "$directory" "${AS_NOBODY[@]}" openssl req -x509 -noenc -subj /CN=localhost \
			-newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout key.pem -out cert.pem || return
	cat >"$directory/nginx.conf" <<-EOF
		daemon off;
		pid pid;
		error_log stderr;
		events { }
		http {
			log_format json escape=json '{"uri": "\$uri", "status": \$status, '
				'"seconds": \$request_time, "received": \$request_length, '
				'"sent": \$bytes_sent, "scheme": "\$scheme"}';
			access_log access.json json;
			limit_req_zone \$uri zone=slow:32k rate=10r/s;
			limit_req_log_level info;
			server {
				listen "unix:$directory/http";
				listen "unix:$directory/https" ssl;
				ssl_certificate cert.pem;
				ssl_certificate_key key.pem;
				location = /slow { limit_req zone=slow burst=1000; }
				location = /status { stub_status; access_log off; }
				${1:-}
			}
		}
	EOF
	run_server nginx TERM nginx -p "$directory" -c nginx.conf
	master=$!
	await_server nginx "${CURL_HTTP[@]}" --fail http://localhost/status &&
		NGINX_PID=$(pgrep -P $master)
}

# start_redis [--SETTING VALUE...]: its slow log keeps every command.
start_redis() {
	REDIS=$SERVER_BIN/redis-server REDIS_SOCKET=$TEST_ROOT/redis/socket
	REDIS_CLI=(redis-cli -s "$REDIS_SOCKET")

	server_directory redis || return
	run_server redis TERM redis-server --port 0 --unixsocket "$REDIS_SOCKET" --save '' \
		--enable-debug-command yes --slowlog-log-slower-than 0 --slowlog-max-len 100000 "$@"
	REDIS_PID=$!
	await_server redis "${REDIS_CLI[@]}" ping
}

# redis_commands: "NAME<tab>CALLS<tab>MICROSECONDS" for each command since CONFIG RESETSTAT, sorted.
redis_commands() {
	"${REDIS_CLI[@]}" info commandstats |
		sed -n 's/^cmdstat_\(.*\):calls=\([0-9]*\),usec=\([0-9]*\),.*/\1\t\2\t\3/p' | sort
}
