package server_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

// exampleDir stands in for testing.T.TempDir.
func exampleDir() string {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

func ExampleWithDataDir() {
	dir := exampleDir()
	defer os.RemoveAll(dir)

	for range 2 {
		s := exampleServer(server.WithDataDir(dir))
		fmt.Println(s.Do("INCR", "runs"))
		_ = s.Close()
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleWithImport() {
	dir := exampleDir()
	defer os.RemoveAll(dir)
	seed := filepath.Join(dir, "seed.redis") // or an RDB file that Upstash exported
	_ = os.WriteFile(seed, []byte("HSET user:1 name ann\nSET motto 'small is good'\n"), 0o600)

	s := exampleServer(server.WithImport(seed))
	defer s.Close()

	s.Del("motto")
	fmt.Println(s.Keys())
	s.Reset() // brings the file's data back
	fmt.Println(s.Keys())
	// Output:
	// [user:1]
	// [motto user:1]
}

func ExampleReportFile() {
	dir := exampleDir()
	defer os.RemoveAll(dir)
	export := filepath.Join(dir, "export.redis")
	_ = os.WriteFile(export, []byte("SETRANGE image:1 500000 x\n"), 0o600)

	report, err := server.ReportFile(export, limits.Free())
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, finding := range report.Findings {
		fmt.Println(finding.Kind, finding.Key)
	}
	fmt.Println("smallest plan:", report.File.SmallestPlan)
	// Output:
	// big-value image:1
	// smallest plan: free
}

func ExampleServer_FindKeys() {
	s := exampleServer()
	defer s.Close()
	for _, key := range []string{"user:1", "user:2", "user:3", "motto"} {
		_ = s.Set(key, "x")
	}

	query := server.KeyQuery{Match: "user:*", Count: 2}
	for number := 1; ; number++ {
		page, matches, err := s.FindKeys(query)
		if err != nil || len(page) == 0 {
			break
		}
		for _, key := range page {
			fmt.Printf("page %d: %s, one of %d\n", number, key.Key, matches)
		}
		query.After = &page[len(page)-1]
	}
	// Output:
	// page 1: user:1, one of 3
	// page 1: user:2, one of 3
	// page 2: user:3, one of 3
}

func ExampleServer_Inspect() {
	s := exampleServer()
	defer s.Close()
	s.HSet("user:1", "name", "ann", "city", "Oslo")
	_ = s.Evict("user:1")

	page, _ := s.Inspect("user:1", server.ValueQuery{})
	fmt.Println("cold:", page.Cold)

	page, _ = s.Inspect("user:1", server.ValueQuery{Reload: true})
	for _, row := range page.Rows {
		fmt.Println(row.Cells[0], row.Cells[1])
	}
	// Unordered output:
	// cold: true
	// name ann
	// city Oslo
}

func ExampleServer_BiggestKeys() {
	s := exampleServer()
	defer s.Close()
	_ = s.Fill("users", server.Shape{Count: 1000})
	_ = s.Set("motto", "small is good")

	biggest := s.BiggestKeys(1)[0]
	fmt.Println(biggest.Key, biggest.Elements, s.Footprint().Keys)
	// Output: users 1000 2
}
