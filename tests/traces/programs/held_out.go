package main

// Programs that the fit and its costs were never adjusted to.

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/printer"
	"go/token"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

func init() {
	programs["parse-print"] = parsePrint
	programs["parse-index"] = parseIndex
	programs["parse-batches"] = parseBatches
	programs["csv"] = csvRoundTrips
	programs["http-proxy"] = proxy
	programs["http-files"] = func(n int) { serveAndAsk(http.HandlerFunc(sendFile), 10, n) }
	programs["http-gzip"] = func(n int) { serveAndAsk(http.HandlerFunc(sendPacked), 5, n) }
	programs["http-cache"] = func(n int) { serveAndAsk(cached(), 24, n) }
	programs["http-query"] = func(n int) { serveAndAsk(http.HandlerFunc(query), 20, n) }
	programs["serve-gzip"] = func(ms int) { serve(http.HandlerFunc(sendPacked), ms) }
	programs["serve-query"] = func(ms int) { serve(http.HandlerFunc(query), ms) }
}

func parsePrint(files int) {
	queue := feed(sources("encoding", files), 32)
	parallel(12, func(int) {
		for path := range queue {
			printer.Fprint(io.Discard, token.NewFileSet(), parseFile(path))
		}
	})
}

// parseIndex has workers take files by a counter, and add their functions to one map.
func parseIndex(files int) {
	paths, index := sources("cmd/go", files), map[string][]string{}
	var next atomic.Int64
	var mutex sync.Mutex
	parallel(5, func(int) {
		for i := int(next.Add(1)); i < len(paths); i = int(next.Add(1)) {
			tree := parseFile(paths[i])
			mutex.Lock()
			for _, declaration := range tree.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok {
					index[function.Name.Name] = append(index[function.Name.Name], paths[i])
				}
			}
			mutex.Unlock()
		}
	})
}

func parseBatches(files int) {
	for paths := sources("syscall", files); len(paths) >= 10; paths = paths[10:] {
		parallel(10, func(i int) { parseFile(paths[i]) })
	}
}

func csvRoundTrips(jobs int) {
	queue := feed(make([]int, jobs), 0)
	parallel(6, func(int) {
		for range queue {
			var text bytes.Buffer
			writer := csv.NewWriter(&text)
			for _, row := range newTable(500).Rows {
				writer.Write(append(row.Tags, row.Name, strconv.Itoa(row.Size)))
			}
			writer.Flush()
			_, err := csv.NewReader(&text).ReadAll()
			check(err)
		}
	})
}

func proxy(requests int) {
	backend := httptest.NewServer(handlers["table"])
	defer backend.Close()
	address, err := url.Parse(backend.URL)
	check(err)
	front := httputil.NewSingleHostReverseProxy(address)
	front.Transport = transport
	serveAndAsk(front, 6, requests)
}

func sendFile(w http.ResponseWriter, r *http.Request) {
	http.ServeFile(w, r, filepath.Join(os.Getenv("SOURCES"), "net/http/cookie.go"))
}

func sendPacked(w http.ResponseWriter, _ *http.Request) {
	writer := gzip.NewWriter(w)
	json.NewEncoder(writer).Encode(newTable(200))
	writer.Close()
}

// cached misses on one request in four.
func cached() http.HandlerFunc {
	var mutex sync.RWMutex
	var requests atomic.Int64
	var text []byte
	return func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1)%4 == 1 {
			fresh, _ := json.Marshal(newTable(150))
			mutex.Lock()
			text = fresh
			mutex.Unlock()
		}
		mutex.RLock()
		answer := text
		mutex.RUnlock()
		w.Write(answer)
	}
}

func query(w http.ResponseWriter, _ *http.Request) {
	sum := compute(100_000)
	time.Sleep(3 * time.Millisecond)
	fmt.Fprint(w, sum, newTable(60))
}
