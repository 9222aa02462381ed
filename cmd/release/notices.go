package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesFile = "NOTICES.txt"

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_][\w-]+)?(\.txt|\.md)?$`)

// notices gathers the licences of all code in the target's binary.
func (t target) notices() ([]byte, error) {
	root, err := t.goTool("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	packages, err := t.goTool("list", "-deps", "-f", "{{if .Module}}{{.ImportPath}}\t{{.Dir}}\t{{.Module.Path}}{{end}}", mainPackage)
	if err != nil {
		return nil, err
	}
	// A package may have a licence of its own, so every folder up to its module's counts.
	folders := map[string]string{"Go": root}
	needed := map[string]bool{"Go": true}
	for line := range strings.Lines(packages) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		name, dir, module := fields[0], fields[1], fields[2]
		for ; len(name) >= len(module); name, dir = path.Dir(name), filepath.Dir(dir) {
			folders[name] = dir
		}
		needed[module] = !strings.HasPrefix(mainPackage, module+"/")
	}
	var out bytes.Buffer
	out.WriteString("The fakestash binary contains the following software.\n")
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		before := out.Len()
		if err := appendLicences(&out, name, folders[name]); err != nil {
			return nil, err
		}
		if needed[name] && out.Len() == before {
			return nil, fmt.Errorf("found no licence for %s in %s", name, folders[name])
		}
	}
	return out.Bytes(), nil
}

func appendLicences(out *bytes.Buffer, name, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !licenceName.MatchString(entry.Name()) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "\n======== %s: %s ========\n\n%s\n", name, entry.Name(), bytes.TrimRight(text, "\r\n"))
	}
	return nil
}
