package miniredis_test

import (
	"fmt"
	"log"
	"time"

	"github.com/fakestash/fakestash/server/miniredis"
)

func Example() {
	m, err := miniredis.Run()
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	m.HSet("session", "user", "ann")
	m.SetTTL("session", time.Hour)
	m.FastForward(time.Minute)
	fmt.Println(m.TTL("session"), m.Fakestash().Report().Clean())
	// Output: 59m0s true
}
