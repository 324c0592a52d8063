package main

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"time"
)

func init() {
	programs["parse"] = parse
	programs["http"] = serveAndAsk
	programs["serve"] = serve
	programs["ask"] = ask
}

// parse runs the standard library's parser over the first files under $SOURCES.
func parse(files int) {
	var paths []string
	check(filepath.WalkDir(os.Getenv("SOURCES"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			paths = append(paths, path)
		}
		if len(paths) == files {
			return fs.SkipAll
		}
		return err
	}))
	queue := make(chan string)
	go func() {
		for _, path := range paths {
			queue <- path
		}
		close(queue)
	}()
	parallel(8, func(int) {
		for path := range queue {
			parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		}
	})
}

// A net/http server on loopback.
func newServer() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rows := make([]map[string]int, 400)
		for i := range rows {
			rows[i] = map[string]int{"id": i, "square": i * i}
		}
		json.NewEncoder(w).Encode(rows)
	}))
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 8}}

func get(url string) {
	response, err := client.Get(url)
	check(err)
	io.Copy(io.Discard, response.Body)
	response.Body.Close()
}

// serveAndAsk has eight clients of its own keep the server busy.
func serveAndAsk(requests int) {
	server := newServer()
	defer server.Close()
	parallel(8, func(int) {
		for i := 0; i < requests/8; i++ {
			get(server.URL)
		}
	})
}

// serve prints its address, and answers for some milliseconds.
func serve(ms int) {
	server := newServer()
	defer server.Close()
	fmt.Println(server.URL)
	time.Sleep(time.Duration(ms) * time.Millisecond)
}

// ask queries the address that serve printed, now and then, and prints the median latency.
func ask(ms int) {
	var url string
	fmt.Scan(&url)
	end := time.Now().Add(time.Duration(ms) * time.Millisecond)
	each := make([][]int, 8)
	parallel(len(each), func(i int) {
		for time.Now().Before(end) {
			start := time.Now()
			get(url)
			each[i] = append(each[i], int(time.Since(start)))
			time.Sleep(time.Duration(rand.Intn(30_000)) * time.Microsecond)
		}
	})
	var all []int
	for _, some := range each {
		all = append(all, some...)
	}
	sort.Ints(all)
	fmt.Println(all[len(all)/2])
	io.Copy(io.Discard, os.Stdin)
}
