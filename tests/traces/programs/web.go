package main

// Servers on loopback. "http-NAME" has clients of its own; "serve-NAME" waits for "ask" or "flood".

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"math/rand"
	"net"
	"net/http"
	"net/http/httptest"
	"net/rpc"
	"os"
	"time"
)

var page = template.Must(template.New("").Parse(
	`<ul>{{range .Rows}}<li id="{{.Size}}">{{.Name}} {{index .Tags 1}}{{end}}</ul>`))

var block = make([]byte, 64<<10)

var handlers = map[string]http.HandlerFunc{
	"hello": func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "hello") },
	"json": func(w http.ResponseWriter, _ *http.Request) {
		rows := make([]map[string]int, 400)
		for i := range rows {
			rows[i] = map[string]int{"id": i, "square": i * i}
		}
		json.NewEncoder(w).Encode(rows)
	},
	"table": func(w http.ResponseWriter, _ *http.Request) { json.NewEncoder(w).Encode(newTable(30)) },
	"page":  func(w http.ResponseWriter, _ *http.Request) { page.Execute(w, newTable(40)) },
	"hash": func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < 5; i++ {
			fmt.Fprintf(w, "%x\n", sha256.Sum256(block))
		}
	},
	"count": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, compute(80_000)) },
	"nap": func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * time.Millisecond)
		fmt.Fprint(w, compute(60_000))
	},
}

func init() {
	clients := map[string]int{
		"hello": 16, "json": 8, "table": 50, "page": 4, "hash": 32, "count": 4, "nap": 8,
	}
	for name, handler := range handlers {
		programs["http-"+name] = func(n int) { serveAndAsk(handler, clients[name], n) }
		programs["serve-"+name] = func(ms int) { serve(handler, ms) }
	}
	programs["http-alone"] = func(n int) { serveAndAsk(handlers["count"], 1, n) }
	programs["http-close"] = func(n int) {
		transport.DisableKeepAlives = true
		serveAndAsk(handlers["hello"], 8, n)
	}
	programs["ask"] = func(ms int) { ask(ms, 16*time.Millisecond) }
	programs["flood"] = func(ms int) { ask(ms, 0) }
	programs["echo"] = echo
	programs["rpc"] = call
}

var transport = &http.Transport{MaxIdleConnsPerHost: 64}

func get(url string) error {
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err != nil {
		return err
	}
	io.Copy(io.Discard, response.Body)
	return response.Body.Close()
}

func serveAndAsk(handler http.Handler, clients, requests int) {
	server := httptest.NewServer(handler)
	defer server.Close()
	parallel(clients, func(int) {
		for i := 0; i < requests/clients; i++ {
			check(get(server.URL))
		}
	})
}

// serve prints its address, and answers for some milliseconds.
func serve(handler http.Handler, ms int) {
	server := httptest.NewServer(handler)
	defer server.Close()
	fmt.Println(server.URL)
	time.Sleep(time.Duration(ms) * time.Millisecond)
}

// ask has eight clients query the address that serve printed, with random pauses.
func ask(ms int, longestPause time.Duration) {
	var url string
	fmt.Scan(&url)
	end := time.Now().Add(time.Duration(ms) * time.Millisecond)
	parallel(8, func(int) {
		for time.Now().Before(end) && get(url) == nil {
			time.Sleep(time.Duration(rand.Float64() * float64(longestPause)))
		}
	})
	io.Copy(io.Discard, os.Stdin)
}

func listen(handle func(net.Conn)) (dial func() net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() {
		for {
			conn, err := listener.Accept()
			check(err)
			go handle(conn)
		}
	}()
	return func() net.Conn {
		conn, err := net.Dial("tcp", listener.Addr().String())
		check(err)
		return conn
	}
}

func echo(messages int) {
	dial := listen(func(conn net.Conn) {
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			fmt.Fprintln(conn, lines.Text())
		}
	})
	parallel(8, func(int) {
		conn := dial()
		defer conn.Close()
		replies := bufio.NewScanner(conn)
		for i := 0; i < messages/8; i++ {
			fmt.Fprintln(conn, i)
			replies.Scan()
		}
	})
}

type Counter struct{}

func (Counter) Count(steps int, result *uint64) error {
	*result = compute(steps)
	return nil
}

func call(calls int) {
	check(rpc.Register(Counter{}))
	dial := listen(func(conn net.Conn) { rpc.ServeConn(conn) })
	parallel(6, func(int) {
		client := rpc.NewClient(dial())
		defer client.Close()
		for i := 0; i < calls/6; i++ {
			check(client.Call("Counter.Count", 20_000, new(uint64)))
		}
	})
}
