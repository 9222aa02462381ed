package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

//go:embed launcher.js
var launcher []byte

// packedAt is the date that npm gives every file, so that equal files make equal tarballs.
var packedAt = time.Date(1985, time.October, 26, 8, 15, 0, 0, time.UTC)

type file struct {
	name    string
	mode    int64
	content []byte
}

type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	Bin         map[string]string `json:"bin"`
	OS          []string          `json:"os"`
	CPU         []string          `json:"cpu"`
	Unplugged   bool              `json:"preferUnplugged"` // Yarn cannot run a binary from inside a zip
}

// pack writes an npm package that holds the launcher and the targets' files, and prints its path.
func (r *release) pack(name string, targets []target, files []file) error {
	m := manifest{
		Name:        name,
		Version:     r.Version,
		Description: "A local Redis server that behaves like Upstash Redis. Not affiliated with Upstash or Redis.",
		Bin:         map[string]string{"fakestash": "launcher.js"},
		Unplugged:   true,
	}
	for _, t := range targets {
		m.OS, m.CPU = append(m.OS, t.npmOS()), append(m.CPU, t.npmCPU())
	}
	slices.Sort(m.OS)
	slices.Sort(m.CPU)
	m.OS, m.CPU = slices.Compact(m.OS), slices.Compact(m.CPU)
	description, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	archive, err := tarball(append([]file{{"package.json", 0o644, description}, {"launcher.js", 0o755, launcher}}, files...))
	if err != nil {
		return err
	}
	path := filepath.Join(r.Out, name+"-"+r.Version+".tgz")
	if err := os.WriteFile(path, archive, 0o644); err != nil {
		return err
	}
	_, err = fmt.Println(path)
	return err
}

func tarball(files []file) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: "package/" + f.name, Mode: f.mode, Size: int64(len(f.content)), ModTime: packedAt}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}
