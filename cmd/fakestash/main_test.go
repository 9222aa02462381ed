package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// roles are the programs that the test binary can be, by its first argument.
var roles = map[string]func(){
	"as-fakestash": main,
	"print-env":    func() { fmt.Println(strings.Join(os.Environ(), "\n")) },
	"print-args":   func() { fmt.Printf("%q", os.Args[1:]) },
	"send":         func() { fmt.Print(send(os.Getenv(redisURL), os.Args[1])) },
	"rest":         sendOverREST,
	"print-signals": func() {
		signals := make(chan os.Signal, 16)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
		fmt.Println("ready")
		for {
			select {
			case sig := <-signals:
				fmt.Println(sig)
				if sig == syscall.SIGTERM {
					return
				}
			case <-time.After(patience):
				return
			}
		}
	},
}

const patience = time.Minute

var self, _ = os.Executable()

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		os.Args = os.Args[1:]
		roles[os.Args[0]]()
		return
	}
	os.Exit(m.Run())
}

// send returns the first line of the reply to an inline command, or the error.
func send(redisURL, command string) string {
	u, err := url.Parse(redisURL)
	if err != nil {
		return err.Error()
	}
	conn, err := net.Dial("tcp", u.Host)
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	fmt.Fprintf(conn, "%s\r\n", command)
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line)
}

// user has a home of their own, and none of the real environment that matters.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T, env ...string) user {
	u := user{t: t, home: t.TempDir()}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData", "TMPDIR", "TMP"} {
		u.env = append(u.env, name+"="+u.home)
	}
	return u.with("PATH="+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "GOCOVERDIR="+t.TempDir()).with(env...)
}

func (u user) with(env ...string) user {
	u.env = slices.Concat(u.env, env)
	return u
}

func (u user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, append([]string{"as-fakestash"}, args...)...)
	cmd.Env, cmd.Dir = u.env, u.home
	return cmd
}

type outcome struct {
	status         int
	stdout, stderr string
}

func (u user) run(args ...string) outcome {
	var stdout, stderr strings.Builder
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// process is a command that is still running.
type process struct {
	*exec.Cmd
	t      *testing.T
	lines  *bufio.Scanner
	stderr string // a file
}

func start(t *testing.T, cmd *exec.Cmd) process {
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer stderr.Close()
	cmd.Stderr = stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return process{cmd, t, bufio.NewScanner(stdout), stderr.Name()}
}

func (p process) line() string {
	p.t.Helper()
	require.True(p.t, p.lines.Scan(), "the output ended: %s", p.notes())
	return p.lines.Text()
}

func (p process) notes() string {
	notes, _ := os.ReadFile(p.stderr)
	return string(notes)
}

// finish checks that no more is printed, and returns the exit status.
func (p process) finish() int {
	p.t.Helper()
	for p.lines.Scan() {
		assert.Fail(p.t, "unexpected output", p.lines.Text())
	}
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (u user) startServe(args ...string) process {
	return start(u.t, u.with("FAKESTASH_ADDR=0", "FAKESTASH_HTTP_ADDR=0").command(append([]string{"serve"}, args...)...))
}

// variables reads the five lines of serve.
func (p process) variables() map[string]string {
	return parseEnv(strings.Join([]string{p.line(), p.line(), p.line(), p.line(), p.line()}, "\n"))
}

func parseEnv(text string) map[string]string {
	env := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env[name] = value
	}
	return env
}

func TestVersionAndHelp(t *testing.T) {
	t.Parallel()
	u := newUser(t, "FAKESTASH_PLAN=nonsense")
	assert.Regexp(t, `^fakestash \S+\n$`, u.run("--version").stdout)
	assert.Equal(t, u.run("--version"), u.run("version"))
	assert.Contains(t, u.run().stdout, "serve")
	assert.Contains(t, u.run("help", "serve").stdout, "--plan")
}
