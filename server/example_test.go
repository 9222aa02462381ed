package server_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"testing"
	"time"

	"github.com/fakestash/fakestash/server"
)

func ExampleServer_Do() {
	s := exampleServer()
	defer s.Close()

	fmt.Println(s.Do("RPUSH", "jobs", "a", 2))
	fmt.Println(s.Do("LRANGE", "jobs", 0, -1))
	_, err := s.Do("GET", "jobs")
	fmt.Println(errors.Is(err, server.ErrWrongType))
	// Output:
	// 2 <nil>
	// [a 2] <nil>
	// true
}

func ExampleServer_Dial() {
	s := exampleServer()
	defer s.Close()

	conn, err := s.Dial(context.Background(), "", "") // or give s.Dial to a client as its dialer
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Fprint(conn, "PING\r\n")
	reply, _, _ := bufio.NewReader(conn).ReadLine()
	fmt.Println(string(reply))
	// Output: +PONG
}

func ExampleServer_Attach() {
	shared := exampleServer() // as in TestMain
	defer shared.Close()

	_ = func(t *testing.T) { // each test
		shared.Attach(t)
		shared.Reset()
	}
}

func ExampleServer_StartOutage() {
	s := exampleServer()
	defer s.Close()

	s.StartOutage()
	post(s, "/ping", "")
	s.EndOutage()
	post(s, "/ping", "")
	// Output:
	// connection lost
	// 200 {"result":"PONG"}
}

func ExampleServer_Record() {
	s := exampleServer()
	defer s.Close()
	_ = s.Fill("users", server.Shape{Count: 1000})
	_ = s.Evict("users")

	recording := s.Record()
	post(s, "/hlen/users", "")
	recording.Stop()
	for _, lane := range recording.Timeline().Lanes {
		stall := lane.LongestStall()
		fmt.Println(lane.Name, stall.Command, stall.Key, stall.State)
	}
	// Output:
	// 200 {"result":1000}
	// REST HLEN users reloading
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

func ExampleWithManualClock() {
	s := exampleServer(server.WithManualClock(time.Unix(1_900_000_000, 0)))
	defer s.Close()

	fmt.Println(s.Do("XADD", "events", "*", "kind", "login"))
	// Output: 1900000000000-0 <nil>
}

func ExampleWithDataDir() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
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
