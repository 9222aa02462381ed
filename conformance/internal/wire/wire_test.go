package wire

import (
	"bufio"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepliesSurviveTheNotation(t *testing.T) {
	for raw, text := range map[string]string{
		"+OK\r\n":                                    `+OK`,
		"+two words\r\n":                             `+"two words"`,
		"-ERR it's [bad]\r\n":                        `-ERR it's [bad]`,
		"*2\r\n-ERR a]\r\n:-1\r\n":                   `[-"ERR a]" -1]`,
		"$3\r\n\xff\r\n\r\n":                         `"\xff\r\n"`,
		"$5\r\n[\"a\"]\r\n":                          `'["a"]'`,
		"$3\r\n\\\"\n\r\n":                           `"\\\"\n"`,
		"$50\r\n" + strings.Repeat("x", 50) + "\r\n": `"x"*50`,
		"*4\r\n$-1\r\n*-1\r\n_\r\n*0\r\n":            `[nil nil-array null []]`,
		"%1\r\n,-inf\r\n~1\r\n#t\r\n":                `{,-inf set[#t]}`,
		">2\r\n(12\r\n=7\r\ntxt:a b\r\n":             `push[(12 ="txt:a b"]`,
	} {
		v, err := Read(bufio.NewReader(strings.NewReader(raw)))
		require.NoError(t, err)
		assert.Equal(t, text, v.String())
		parsed, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, v, parsed)
	}
}

func TestMalformedRepliesAreErrors(t *testing.T) {
	for _, raw := range []string{"OK\r\n", "+OK\n", "$1\r\nab\r\n", "$-2\r\n", "*2\r\n:1\r\n"} {
		_, err := Read(bufio.NewReader(strings.NewReader(raw)))
		assert.Error(t, err, raw)
	}
	for _, text := range []string{"OK", `"open`, "[1", "[1}", "1 2", "/(/"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}

func TestCommandsSurviveTheNotation(t *testing.T) {
	args := []string{"SET", "", "a b", `"`, `'"`, "\x00", "*", strings.Repeat("x", 99)}
	parsed, err := Split(Format(args))
	require.NoError(t, err)
	assert.Equal(t, args, parsed)
}
