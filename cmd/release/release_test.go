package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseTargets(t *testing.T) {
	targets, err := parseTargets([]string{" Linux/AMD64", "win32-arm64", "linux-x64"})
	require.NoError(t, err)
	assert.Equal(t, []target{{"linux", "amd64"}, {"windows", "arm64"}}, targets)

	_, err = parseTargets([]string{"plan9/386"})
	assert.ErrorContains(t, err, "darwin/arm64")
}

func TestVersionMustSuitNPM(t *testing.T) {
	assert.ErrorContains(t, (&release{Version: "1.2", Out: t.TempDir()}).Run(), "--version")
}

func TestPythonVersion(t *testing.T) {
	for npm, want := range map[string]string{
		"1.2.3": "1.2.3", "0.0.0-dev": "0.0.0.dev0", "1.2.3-rc.1": "1.2.3rc1", "1.2.3-Beta2": "1.2.3b2", "1.2.3-nightly-7": "1.2.3.dev0+nightly.7",
	} {
		assert.Equal(t, want, pythonVersion(npm))
	}
}

func TestEveryTargetHasAWheel(t *testing.T) {
	r := release{Version: "1.2.3", Out: t.TempDir()}
	for _, target := range allTargets {
		require.NotEmpty(t, wheelPlatforms[target], target)
		require.NoError(t, r.packWheel(target, []file{{target.npmName() + "/fakestash", 0o755, nil}}))
	}
	wheel, err := zip.OpenReader(filepath.Join(r.Out, "fakestash-1.2.3-py3-none-macosx_12_0_arm64.whl"))
	require.NoError(t, err)
	defer wheel.Close()
	record, err := fs.ReadFile(wheel, "fakestash-1.2.3.dist-info/RECORD")
	require.NoError(t, err)
	assert.Contains(t, string(record), "fakestash/fakestash,sha256=47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU,0\n")
	assert.Equal(t, len(wheel.File), bytes.Count(record, []byte("\n")))
}

func TestNoticesCoverTheBinary(t *testing.T) {
	notices, err := target{runtime.GOOS, runtime.GOARCH}.notices()
	require.NoError(t, err)
	for _, name := range []string{"Go", "github.com/dgraph-io/badger/v4", "github.com/yuin/gopher-lua"} {
		assert.Contains(t, string(notices), "= "+name+": LICENSE")
	}
	assert.NotContains(t, string(notices), "testify")
}

// A script stands in for the binary, which would take long to build.
func TestPackageInstallsOfflineAndPassesSignalsAndStatus(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	if _, err := exec.LookPath("npm"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs npm on PATH")
	}
	r := release{Version: "1.2.3", Out: t.TempDir()}
	host := target{runtime.GOOS, runtime.GOARCH}
	script := "#!/bin/sh\ntrap 'echo terminated; exit 7' TERM\nprintf '[%s]' \"$@\"\necho\nfor i in $(seq 300); do sleep 0.1; done\n"
	require.NoError(t, r.pack("fakestash", allTargets, []file{{host.npmName() + "/fakestash", 0o755, []byte(script)}}))
	require.NoError(t, os.WriteFile(filepath.Join(r.Out, "package.json"), []byte("{}"), 0o600))

	t.Chdir(r.Out)
	t.Setenv("npm_config_cache", t.TempDir())
	t.Setenv("npm_config_update_notifier", "false")
	out, err := exec.Command("npm", "install", "--offline", "--no-audit", "./fakestash-1.2.3.tgz").CombinedOutput()
	require.NoError(t, err, "%s", out)

	assert.Equal(t, 7, terminate(t, exec.Command("node_modules/.bin/fakestash", "run", "--", "a b")))
	assert.NotZero(t, terminate(t, exec.Command("npx", "--offline", "fakestash", "run", "--", "a b")))
}

// terminate checks that the script gets its arguments and SIGTERM, and returns the exit status.
func terminate(t *testing.T, cmd *exec.Cmd) int {
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewReader(stdout)
	first, _ := lines.ReadString('\n')
	assert.Equal(t, "[run][--][a b]\n", first)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	rest, _ := io.ReadAll(lines)
	assert.Equal(t, "terminated\n", string(rest))
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}
