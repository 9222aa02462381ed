package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const mainPackage = "github.com/fakestash/fakestash/cmd/fakestash"

// target is a platform, as Go names it.
type target struct{ os, arch string }

var allTargets = []target{
	{"linux", "amd64"}, {"linux", "arm64"},
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

func (t target) String() string { return t.os + "/" + t.arch }

func (t target) npmOS() string   { return strings.Replace(t.os, "windows", "win32", 1) }
func (t target) npmCPU() string  { return strings.Replace(t.arch, "amd64", "x64", 1) }
func (t target) npmName() string { return t.npmOS() + "-" + t.npmCPU() }

func parseTargets(names []string) ([]target, error) {
	if len(names) == 0 {
		return allTargets, nil
	}
	var targets []target
	for _, name := range names {
		name = strings.ToLower(strings.TrimSpace(name))
		if name == "host" {
			name = target{runtime.GOOS, runtime.GOARCH}.String()
		}
		i := slices.IndexFunc(allTargets, func(t target) bool { return name == t.String() || name == t.npmName() })
		if i < 0 {
			return nil, fmt.Errorf("unknown target %q: choose from %v", name, allTargets)
		}
		if !slices.Contains(targets, allTargets[i]) {
			targets = append(targets, allTargets[i])
		}
	}
	return targets, nil
}

// build writes the binary and its licence notices into dir, and returns them as a package carries them.
func (t target) build(dir, version string) ([]file, error) {
	binary := "fakestash"
	if t.os == "windows" {
		binary += ".exe"
	}
	if _, err := t.goTool("build", "-trimpath", "-ldflags=-s -w -X main.version="+version, "-o", filepath.Join(dir, binary), mainPackage); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(filepath.Join(dir, binary))
	if err != nil {
		return nil, err
	}
	notices, err := t.notices()
	if err != nil {
		return nil, err
	}
	files := []file{{t.npmName() + "/" + binary, 0o755, program}, {t.npmName() + "/" + noticesFile, 0o644, notices}}
	return files, os.WriteFile(filepath.Join(dir, noticesFile), notices, 0o644)
}

// goTool runs go for the target. It leaves the workspace out, so that the binary
// has the versions that `go install` would give it.
func (t target) goTool(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0", "GOWORK=off")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(out)), nil
}
