// Command hostile writes the replay's page for a real recording of the keys that
// it reads from standard input, one a line. The replay itself uses only tame names.
package main

import (
	"bufio"
	"errors"
	"log"
	"os"

	"github.com/fakestash/fakestash/cmd/internal/console"
	"github.com/fakestash/fakestash/cmd/internal/replay"
	"github.com/fakestash/fakestash/server"
)

func main() {
	var results []replay.Result
	for keys := bufio.NewScanner(os.Stdin); keys.Scan(); {
		key := keys.Text()
		s, err := server.Start()
		check(err)
		_, err = s.Do("SET", key, "v")
		check(errors.Join(err, s.Evict(key)))
		recording := s.Record()
		_, err = s.Do("GET", key)
		check(errors.Join(err, s.Close()))
		results = append(results, replay.Result{
			Scenario: key, Title: key, Error: key, Notes: []string{key},
			Tables:    []replay.Table{{Title: key, Rows: []replay.Row{{Experiment: key, Ours: replay.Figure{Text: key}}}}},
			Timelines: []replay.Timeline{{Title: key, Script: []string{key}, Timeline: recording.Timeline()}},
		})
	}
	check(console.WriteHTML(os.Stdout, results))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
