#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='calls and spans in Go, by goroutine'
. "$(dirname "$0")/../lib/test.sh"

cat >w.go <<'EOF'
package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// Its frame is large, so the stack grows and moves many times on the way down.
//
//go:noinline
func down(id, depth int) int {
	var pad [256]int
	pad[depth%256] = id
	if depth == 0 {
		runtime.Gosched()
		return 1000 * id
	}
	return down(id, depth-1) + pad[depth%256] - id + 1
}

//go:noinline
func risky(n int) int {
	if n%2 == 1 {
		panic(n)
	}
	return 10 * n
}

//go:noinline
func guarded(n int) (result int) {
	defer func() {
		if recover() != nil {
			result = -n
		}
	}()
	return risky(n)
}

//go:noinline
func begin(id int) {}

//go:noinline
func finish(id int) {}

// The goroutine goes on in another thread, as its own is taken by one that stays locked to it.
func changeThread() {
	for tid := syscall.Gettid(); tid == syscall.Gettid(); {
		taken := make(chan bool)
		go func() {
			runtime.LockOSThread()
			taken <- true
		}()
		<-taken
	}
}

func together(nr int, fn func(int)) {
	var group sync.WaitGroup
	for id := 1; id <= nr; id++ {
		group.Add(1)
		go func(id int) { fn(id); group.Done() }(id)
	}
	group.Wait()
}

// Each handler prints how long it took, and the client how long it waited.
func serve() {
	listener, _ := net.Listen("unix", "socket")
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		down(0, 100)
		changeThread()
		time.Sleep(time.Duration(len(r.URL.Path)) * 3 * time.Millisecond)
		fmt.Println("least", r.URL.Path, time.Since(start).Nanoseconds())
	}))
	client := http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", "socket")
		}}}
	together(4, func(id int) {
		start, path := time.Now(), "/abcd"[:id+1]
		client.Get("http://localhost" + path)
		fmt.Println("most", path, time.Since(start).Nanoseconds())
	})
}

func main() {
	switch os.Args[1] {
	case "deep":
		together(4, func(id int) { down(id, 199) })
	case "panics":
		for n := 0; n < 6; n++ {
			guarded(n)
		}
	case "moves":
		together(8, func(id int) { begin(id); changeThread(); finish(id) })
	case "reuse":
		for id := 0; id < 20; id++ {
			together(1, begin)
			together(1, finish)
		}
	case "serve":
		serve()
	}
}
EOF

# trace FILE SCENE OPTION...
trace()
{
	perf-bpf trace -x "$1" --json -o out --summary summary.json "${@:3}" -- "$1" "$2" 2>stderr
}

test_setup '
	go build -o w w.go &&
	strip -o stripped w
'

test_expect_success 'each return has its own call, while stacks grow' '
	trace ./w deep --probe "main.down%return \$duration" \
		--filter "\$retval:s64 == 1000 * id + depth" &&
	expect_summary main_down__return hits=800 kept=800 unmatched=0 &&
	expect_no_grep warning stderr &&
	trace ./stripped deep --probe "main.down%return" --filter "\$retval == 1000 * \$arg1 + \$arg2" &&
	expect_summary main_down__return hits=800 kept=800 unmatched=0
'

test_expect_success 'a call that panics has no return, and one that recovers has' '
	trace ./w panics --probe "main.risky%return n r=\$retval:s64" \
		--probe "main.guarded%return n r=\$retval:s64" &&
	expect_eq "$(jq -r ".fields | \"\(.n):\(.r)\"" out | xargs)" \
		"0:0 0:0 1:-1 2:20 2:20 3:-3 4:40 4:40 5:-5" &&
	expect_summary main_risky__return hits=3 unmatched=3 &&
	expect_summary main_guarded__return hits=6 unmatched=0
'

test_expect_success 'a span follows its goroutine to another thread' '
	for file in ./w ./stripped; do
		trace $file moves --from "main.begin first=\$arg1" --to main.finish \
			--filter "first == \$arg1 && from_tid != tid" &&
		expect_summary main_begin_to_main_finish hits=8 kept=8 unmatched=0 &&
		expect_no_grep warning stderr || return 1
	done
'

test_expect_success "a new goroutine does not end an old one's span" '
	trace ./w reuse --from main.begin --to main.finish &&
	expect_summary main_begin_to_main_finish hits=0 unmatched=40
'

test_expect_success 'net/http: each request has its path, and takes as long as both sides say' '
	trace ./w serve --probe "net/http.serverHandler.ServeHTTP%return req.URL.Path \$duration" >times &&
	expect_eq "$(jq -r .fields.Path out | sort | xargs)" "/a /ab /abc /abcd" &&
	while read -r bound path ns; do
		jq -se --arg bound "$bound" --arg path "$path" ".[].fields | select(.Path == \$path) |
			if \$bound == \"least\" then .duration >= $ns else .duration <= $ns end" out || return 1
	done <times &&
	expect_eq "$(wc -l <times)" 8 &&
	expect_eq "$(jq ".events[0].unmatched" summary.json)" 0
'

test_done
