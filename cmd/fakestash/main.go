// Command fakestash runs a local stand-in for Upstash Redis.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"

	"github.com/fakestash/fakestash/server"
)

type serveCommand struct {
	Addr string `default:"127.0.0.1:6379" help:"Address for the Redis protocol."`
}

func (c *serveCommand) Run() error {
	s, err := server.Start(server.WithAddr(c.Addr))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	fmt.Printf("REDIS_URL=redis://%s\n", s.Addr())
	<-ctx.Done()
	return s.Close()
}

func main() {
	var cli struct {
		Serve serveCommand `cmd:"" help:"Run a server."`
	}
	ctx := kong.Parse(&cli)
	ctx.FatalIfErrorf(ctx.Run())
}
