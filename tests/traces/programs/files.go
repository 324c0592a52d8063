package main

// Batch work with the standard library, over the Go files under $SOURCES.

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"encoding/xml"
	"go/ast"
	"go/format"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"math/rand"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"strings"
	"sync"
	"time"
)

func init() {
	programs["parse"] = parse
	programs["parse-each"] = parseEach
	programs["parse-serial"] = parseSerial
	programs["parse-limited"] = parseLimited
	programs["parse-collect"] = parseCollect
	programs["parse-slow"] = parseSlow
	programs["format"] = formatShares
	programs["grep"] = grep
	programs["gzip-stages"] = gzipStages
	programs["scan-stages"] = scanStages
	programs["json"] = func(n int) { recode(n, 4, json.Marshal, json.Unmarshal) }
	programs["xml"] = func(n int) { recode(n, 16, xml.Marshal, xml.Unmarshal) }
	programs["sort"] = func(n int) { sortHalves(rand.Perm(n)) }
}

func sources(folder string, files int) (paths []string) {
	root := filepath.Join(os.Getenv("SOURCES"), folder) + "/"
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !entry.IsDir() {
			paths = append(paths, path)
		}
		if len(paths) == files {
			return fs.SkipAll
		}
		return err
	}))
	return paths
}

func read(path string) []byte {
	text, err := os.ReadFile(path)
	check(err)
	return text
}

func parseFile(path string) *ast.File {
	file, _ := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	return file
}

func feed[T any](items []T, room int) <-chan T {
	queue := make(chan T, room)
	go func() {
		for _, item := range items {
			queue <- item
		}
		close(queue)
	}()
	return queue
}

func parse(files int) {
	queue := feed(sources("", files), 0)
	parallel(8, func(int) {
		for path := range queue {
			parseFile(path)
		}
	})
}

// parseEach has a goroutine for each file, and keeps the trees.
func parseEach(files int) {
	paths, set := sources("runtime", files), token.NewFileSet()
	trees := make([]*ast.File, len(paths))
	parallel(len(paths), func(i int) {
		trees[i], _ = parser.ParseFile(set, paths[i], nil, parser.ParseComments)
	})
}

func parseSerial(files int) {
	for _, path := range sources("runtime", files) {
		parseFile(path)
	}
}

func limited(paths []string, limit int, work func(string)) {
	slots := make(chan int, limit)
	var group sync.WaitGroup
	for _, path := range paths {
		slots <- 1
		group.Add(1)
		go func() {
			defer group.Done()
			work(path)
			<-slots
		}()
	}
	group.Wait()
}

func parseLimited(files int) {
	limited(sources("internal", files), 6, func(path string) { parseFile(path) })
}

func parseSlow(files int) {
	limited(sources("net", files), 4, func(path string) {
		parseFile(path)
		time.Sleep(2 * time.Millisecond)
	})
}

// parseCollect sends each tree to one goroutine, which walks it.
func parseCollect(files int) {
	paths := sources("crypto", files)
	queue, trees := feed(paths, len(paths)), make(chan *ast.File)
	go func() {
		parallel(4, func(int) {
			for path := range queue {
				trees <- parseFile(path)
			}
		})
		close(trees)
	}()
	names := map[string]int{}
	for tree := range trees {
		ast.Inspect(tree, func(node ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok {
				names[name.Name]++
			}
			return true
		})
	}
}

// formatShares deals the files out in advance.
func formatShares(files int) {
	paths := sources("net", files)
	parallel(4, func(worker int) {
		for i := worker; i < len(paths); i += 4 {
			format.Source(read(paths[i]))
		}
	})
}

func grep(files int) {
	pattern := regexp.MustCompile(`[a-z]+Err\w*\(`)
	queue, found := feed(sources("go", files), 16), make(chan int, 16)
	go func() {
		parallel(3, func(int) {
			for path := range queue {
				found <- len(pattern.FindAll(read(path), -1))
			}
		})
		close(found)
	}()
	for range found {
	}
}

func gzipStages(files int) {
	plain, packed := make(chan []byte, 4), make(chan []byte, 4)
	go func() {
		for _, path := range sources("net", files) {
			plain <- read(path)
		}
		close(plain)
	}()
	go func() {
		for text := range plain {
			writer := gzip.NewWriter(io.Discard)
			writer.Write(text)
			writer.Close()
			packed <- text
		}
		close(packed)
	}()
	for text := range packed {
		parser.ParseFile(token.NewFileSet(), "", text, 0)
	}
}

func scanStages(files int) {
	paths, words, lines := feed(sources("runtime", files), 0), make(chan []string), make(chan []byte)
	go func() {
		for path := range paths {
			var lexer scanner.Scanner
			var found []string
			text := read(path)
			lexer.Init(token.NewFileSet().AddFile(path, -1, len(text)), text, nil, 0)
			for _, kind, word := lexer.Scan(); kind != token.EOF; _, kind, word = lexer.Scan() {
				found = append(found, word)
			}
			words <- found
		}
		close(words)
	}()
	go func() {
		for found := range words {
			sort.Strings(found)
			line, _ := json.Marshal(found)
			lines <- line
		}
		close(lines)
	}()
	for line := range lines {
		sha256.Sum256(bytes.ToUpper(line))
	}
}

type record struct {
	Name string
	Tags []string
	Size int
}

type table struct{ Rows []record }

func newTable(rows int) (made table) {
	for i := 0; i < rows; i++ {
		made.Rows = append(made.Rows, record{"a row", []string{"red", "green", "blue"}, i})
	}
	return made
}

func recode(jobs, workers int, encode func(any) ([]byte, error), decode func([]byte, any) error) {
	queue := feed(make([]int, jobs), workers)
	parallel(workers, func(int) {
		for range queue {
			text, err := encode(newTable(100))
			check(err)
			check(decode(text, new(table)))
		}
	})
}

func sortHalves(numbers []int) {
	if len(numbers) < 20_000 {
		sort.Ints(numbers)
		return
	}
	halves := [][]int{numbers[:len(numbers)/2], numbers[len(numbers)/2:]}
	parallel(2, func(i int) { sortHalves(halves[i]) })
	compute(len(numbers))
}
