// Command release builds fakestash for every platform and packs it for npm and pip. It
// publishes nothing. Run it from the repository's root:
//
//	go run ./cmd/release [--targets linux/amd64,darwin/arm64] [--version 1.2.3]
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
)

type release struct {
	Targets []string `placeholder:"OS/ARCH" help:"Platforms to build, such as linux/amd64, or host for this one. The default is all six."`
	Version string   `default:"0.0.0-dev" help:"Version of the binaries and packages."`
	Out     string   `default:"dist" type:"path" help:"Folder to write to."`
}

func main() {
	ctx := kong.Parse(new(release), kong.Name("release"), kong.Description("Build fakestash's binaries, npm packages and wheels."))
	ctx.FatalIfErrorf(ctx.Run())
}

var semver = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func (r *release) Run() error {
	r.Version = strings.TrimPrefix(r.Version, "v")
	if !semver.MatchString(r.Version) {
		return errors.New("--version must be like 1.2.3 or 1.2.3-rc.1, as npm demands")
	}
	targets, err := parseTargets(r.Targets)
	if err != nil {
		return err
	}
	// Every package is complete in itself, so installing one never asks a registry for anything.
	var all []file
	for _, t := range targets {
		fmt.Fprintln(os.Stderr, "building", t)
		files, err := t.build(filepath.Join(r.Out, t.npmName()), r.Version)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		if err := r.pack("fakestash-"+t.npmName(), []target{t}, files); err != nil {
			return err
		}
		if err := r.packWheel(t, files); err != nil {
			return err
		}
		all = append(all, files...)
	}
	return r.pack("fakestash", targets, all)
}
