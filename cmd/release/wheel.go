package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/fakestash/fakestash/kits"
)

// wheelPlatforms are the tags of each target. A binary without cgo needs no particular C library.
var wheelPlatforms = map[target][]string{
	{"linux", "amd64"}:   {"manylinux2014_x86_64", "musllinux_1_1_x86_64"},
	{"linux", "arm64"}:   {"manylinux2014_aarch64", "musllinux_1_1_aarch64"},
	{"darwin", "amd64"}:  {"macosx_12_0_x86_64"},
	{"darwin", "arm64"}:  {"macosx_12_0_arm64"},
	{"windows", "amd64"}: {"win_amd64"},
	{"windows", "arm64"}: {"win_arm64"},
}

const wheelMetadata = `Metadata-Version: 2.1
Name: fakestash
Version: %s
Summary: A local Redis server that behaves like Upstash Redis. Not affiliated with Upstash or Redis.
Requires-Python: >=3.10
Classifier: Framework :: Pytest
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

%s`

const entryPoints = `[console_scripts]
fakestash = fakestash.__main__:main

[pytest11]
fakestash = fakestash.plugin
`

var (
	pythonStages = map[string]string{"dev": ".dev", "alpha": "a", "beta": "b", "rc": "rc"}
	stagePattern = regexp.MustCompile(`^(dev|alpha|beta|rc)\.?(\d*)$`)
	notInLabel   = regexp.MustCompile(`[^a-z0-9]+`)
)

// pythonVersion respells an npm version as PEP 440 demands.
func pythonVersion(version string) string {
	number, suffix, ok := strings.Cut(strings.ToLower(version), "-")
	if !ok {
		return number
	}
	if stage := stagePattern.FindStringSubmatch(suffix); stage != nil {
		return number + pythonStages[stage[1]] + cmp.Or(stage[2], "0")
	}
	return number + ".dev0+" + strings.Trim(notInLabel.ReplaceAllString(suffix, "."), ".")
}

// packWheel writes a wheel that holds the Python kit and the target's files.
func (r *release) packWheel(t target, built []file) error {
	files, err := kitFiles("python/fakestash")
	if err != nil {
		return err
	}
	files = append(files, built...)
	for i := range files {
		files[i].name = "fakestash/" + path.Base(files[i].name)
	}
	readme, err := kits.Files.ReadFile("python/README.md")
	if err != nil {
		return err
	}
	tags := "Wheel-Version: 1.0\nGenerator: fakestash\nRoot-Is-Purelib: false\n"
	for _, platform := range wheelPlatforms[t] {
		tags += "Tag: py3-none-" + platform + "\n"
	}
	version := pythonVersion(r.Version)
	info := "fakestash-" + version + ".dist-info/"
	archive, err := zipped(withRecord(info+"RECORD", append(files,
		file{info + "METADATA", 0o644, fmt.Appendf(nil, wheelMetadata, version, readme)},
		file{info + "WHEEL", 0o644, []byte(tags)},
		file{info + "entry_points.txt", 0o644, []byte(entryPoints)},
	)))
	if err != nil {
		return err
	}
	return r.write("fakestash-"+version+"-py3-none-"+strings.Join(wheelPlatforms[t], ".")+".whl", archive)
}

// withRecord adds the list of digests that ends a wheel.
func withRecord(name string, files []file) []file {
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.content)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.content))
	}
	return append(files, file{name, 0o644, fmt.Appendf(record, "%s,,\n", name)})
}

func zipped(files []file) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(fs.FileMode(f.mode))
		w, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
