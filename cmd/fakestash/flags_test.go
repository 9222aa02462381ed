package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server"
)

func parse(args ...string) (*commandLine, error) {
	cli := new(commandLine)
	_, err := newParser(cli).Parse(args)
	return cli, err
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"7000": "127.0.0.1:7000", ":7000": "127.0.0.1:7000", "  0  ": "127.0.0.1:0", "007": "127.0.0.1:7",
		"LocalHost": "localhost:6379", "0.0.0.0": "0.0.0.0:6379", "::1": "[::1]:6379", "[::1]:1": "[::1]:1",
		"redis://default:secret@localhost:7000/": "localhost:7000",
	} {
		addr, err := parseAddress(text, "6379")
		require.NoError(t, err, text)
		assert.Equal(t, want, addr.String())
	}
	for _, text := range []string{"", ":", "-1", "70000", "host:port", "a b", "/tmp/redis.sock", "a:1:2"} {
		_, err := parseAddress(text, "6379")
		assert.Error(t, err, text)
	}

	cli, err := parse("serve", "--port", "7000") // as redis-server takes it
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:7000", cli.Serve.Addr.String())
}

func TestEveryFlagHasAVariable(t *testing.T) {
	values := map[string]string{
		"addr": "1", "http-addr": "2", "token": "a", "read-only-token": "b", "require-auth": "TRUE", "tls": "1",
		"plan": "FREE", "memory": "1MB", "limit": "key-size=9", "eviction": "Yes", "latency": "Off", "locking": "GLOBAL",
		"strict-key-locking": "true", "data-dir": "data",
	}
	args := []string{"serve"}
	for flag, value := range values {
		args = append(args, "--"+flag+"="+value)
	}
	typed, err := parse(args...)
	require.NoError(t, err)
	for flag, value := range values {
		t.Setenv(variableFor(flag), value)
	}
	inherited, err := parse("serve")
	require.NoError(t, err)
	assert.Equal(t, typed.Serve, inherited.Serve)

	t.Setenv("FAKESTASH_TLS", "")
	both, err := parse("serve", "--plan", "payg")
	require.NoError(t, err)
	assert.Equal(t, "payg", both.Serve.Plan.Name)
	assert.False(t, both.Serve.TLS)

	t.Setenv("FAKESTASH_LATENCY", "slow")
	_, err = parse("serve")
	assert.ErrorContains(t, err, "FAKESTASH_LATENCY")
}

func TestLimitsApplyOverThePlan(t *testing.T) {
	cli, err := parse("run", "--memory", "1mb", "--limit", "Request_Size=1 KiB, monthly-commands=1,000", "--limit", "key-size=0", "--plan", "Free", "true")
	require.NoError(t, err)
	options, err := cli.Run.options()
	require.NoError(t, err)
	want := limits.Free()
	want.Memory = limits.MiB
	want.RequestSize = limits.KiB
	want.MonthlyCommands = 1000
	want.KeySize = 0
	assert.Equal(t, want, server.RunT(t, options...).Plan())
}

func TestBadValuesNameTheFlag(t *testing.T) {
	for flag, value := range map[string]string{
		"--plan": "gold", "--memory": "lots", "--limit": "key-size", "--latency": "slow", "--locking": "none",
		"--addr": "99999", "--http-addr": "x:y", "--token": "a\nb",
	} {
		_, err := parse("serve", flag, value)
		assert.ErrorContains(t, err, flag+": ")
	}
}
