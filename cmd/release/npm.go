package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"slices"
)

// pack writes an npm package that holds the JavaScript kit and the targets' files.
func (r *release) pack(name string, targets []target, built []file) error {
	files, err := kitFiles("npm")
	if err != nil {
		return err
	}
	for i, f := range files {
		switch f.name {
		case "launcher.js":
			files[i].mode = 0o755
		case "package.json":
			files[i].content, err = r.manifest(f.content, name, targets)
			if err != nil {
				return err
			}
		}
	}
	archive, err := tarball(append(files, built...))
	if err != nil {
		return err
	}
	return r.write(name+"-"+r.Version+".tgz", archive)
}

// manifest adds to the kit's package.json what differs from one package to the next.
func (r *release) manifest(base []byte, name string, targets []target) ([]byte, error) {
	var given map[string]json.RawMessage // raw, since the order within "exports" matters
	if err := json.Unmarshal(base, &given); err != nil {
		return nil, err
	}
	var systems, cpus []string
	for _, t := range targets {
		systems = append(systems, t.npmOS())
		cpus = append(cpus, t.npmCPU())
	}
	slices.Sort(systems)
	slices.Sort(cpus)
	fields := map[string]any{"name": name, "version": r.Version, "os": slices.Compact(systems), "cpu": slices.Compact(cpus)}
	for field, value := range given {
		fields[field] = value
	}
	return json.MarshalIndent(fields, "", "  ")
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
