package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDotenvSize  = 1 << 20
	workspaceDepth = 2 // as in apps/web
)

// unloaded matches the files whose names start with .env and that no dotenv loader reads.
var unloaded = regexp.MustCompile(`^\.envrc|\.(example|sample|template|dist|swp)$`)

// dotenvSettings returns what the .env files that a command in dir may load would set.
// It takes every mode's file, since it cannot know which mode the command will choose.
func dotenvSettings(dir string) ([]setting, error) {
	paths := dotenvFiles(dir, workspaceDepth)
	for !isProjectRoot(dir) {
		dir = filepath.Dir(dir)
		paths = append(paths, dotenvFiles(dir, 0)...)
	}
	var all []setting
	for _, path := range append(paths, os.Getenv("DOTENV_CONFIG_PATH")) {
		settings, err := readDotenv(path)
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether %s leads to Upstash: %w", path, err)
		}
		all = append(all, settings...)
	}
	return all, nil
}

func isProjectRoot(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil || dir == filepath.Dir(dir)
}

// dotenvFiles lists the .env files in dir, and then those in folders down to the given depth.
func dotenvFiles(dir string, depth int) []string {
	entries, _ := os.ReadDir(dir) // what we cannot list, the command is unlikely to load
	var here, below []string
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case strings.HasPrefix(name, ".env") && !unloaded.MatchString(name):
			here = append(here, filepath.Join(dir, name))
		case depth > 0 && entry.IsDir() && name[0] != '.' && name != "node_modules":
			below = append(below, dotenvFiles(filepath.Join(dir, name), depth-1)...)
		}
	}
	return append(here, below...)
}

func readDotenv(path string) ([]setting, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil // a Python environment is often called .env, and a named pipe would block
	}
	if info.Size() > maxDotenvSize {
		return nil, fmt.Errorf("it is over %d MiB", maxDotenvSize>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil // the command cannot read it either
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	return parseDotenv(string(text))
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// parseDotenv reads the text whole, for values that span lines or name other variables.
// It also reads each line alone, because Node's loaders skip a line at which the library gives up.
func parseDotenv(text string) ([]setting, error) {
	whole := assignments(text)
	all := whole
	for i, line := range lineEnd.Split(text, -1) {
		alone := assignments(line)
		all = append(all, alone...)
		line = strings.TrimSpace(line)
		if len(alone) > 0 || strings.HasPrefix(line, "#") {
			continue
		}
		for _, address := range upstashAddresses(line) {
			if !slices.ContainsFunc(whole, func(s setting) bool { return strings.Contains(s.value, address.host) }) {
				return nil, fmt.Errorf("line %d names an Upstash host: write it as NAME=value, with only letters, digits and _ in the name, or put # before it", i+1)
			}
		}
	}
	// The library takes a URL that stands alone for "https: value".
	return slices.DeleteFunc(all, func(s setting) bool { return strings.HasPrefix(s.value, "//") }), nil
}

func assignments(text string) []setting {
	values, err := godotenv.Unmarshal(text)
	if err != nil {
		return nil // the error quotes the file, secrets and all
	}
	delete(values, "")
	var settings []setting
	for _, name := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, setting{name, strings.Trim(values[name], "`")}) // Node's third kind of quote
	}
	return settings
}
