package server_test

import (
	"bufio"
	"context"
	"fmt"
	"log"

	"github.com/fakestash/fakestash/server"
)

func ExampleServer_Report() {
	s, err := server.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	// The app logs events, and never trims them.
	conn, _ := s.Dial(context.Background(), "", "")
	replies := bufio.NewScanner(conn)
	for i := range 3000 {
		fmt.Fprintf(conn, "LPUSH user:%d:events login\r\n", i%2)
		replies.Scan()
	}

	fmt.Println(s.Report()) // in a test: s.AssertClean(t)
	// Output:
	// ?
}
