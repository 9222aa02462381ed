package compare

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

func readText(t *testing.T, text string) (source, error) {
	path := filepath.Join(t.TempDir(), "family.txt")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	r, err := read(path, nil)
	if err != nil {
		return source{}, err
	}
	return source{grammar: r.grammar, protocol: 2, forRedis: true}, nil
}

func TestDrawing(t *testing.T) {
	s, err := readText(t, `
$n = 1..2
    | "a b"
skip ^A 2 x
intact> A $n [x] | B "("~$n
intact> PEXPIRE k 5 | SRANDMEMBER k -9223372036854775807
intact local> C`)
	require.NoError(t, err)
	drawn := map[string]bool{}
	for _, next := range s.draw(1, 500) {
		drawn[wire.Format(next.sent[0])] = true
	}
	assert.Equal(t, map[string]bool{
		`A 1`: true, `A 1 x`: true, `A 2`: true, `A "a b"`: true, `A "a b" x`: true,
		`B "(1"`: true, `B "(2"`: true, `B "(a b"`: true,
	}, drawn)
	assert.Equal(t, s.transcript(s.draw(7, 50)), s.transcript(s.draw(7, 50)))
	assert.NotEqual(t, s.transcript(s.draw(7, 50)), s.transcript(s.draw(8, 50)))
}

func TestMistakesInAGrammarAreNamed(t *testing.T) {
	for text, message := range map[string]string{
		"GET $nothing":    "family.txt:1: pool $nothing is not defined",
		"ZCOUNT z (1 2":   `missing ")"`,
		"GET a]":          `unexpected "]"`,
		"GET a |":         "an argument is missing",
		"GET 2..1":        "is empty",
		"\nsorted> GET a": `family.txt:2: unknown mark "sorted"`,
	} {
		_, err := readText(t, text)
		assert.ErrorContains(t, err, message)
	}
}

// Two Redis servers disagree by nature on a random pick, and on the data after it.
func TestDifferencesAreFoundAndShrunk(t *testing.T) {
	first, second := emptyRedis(t), emptyRedis(t)
	try := func(s source, _ uint64, steps []step) (int, error) {
		p := pair{allow: s.allow, before: tick}
		return p.play(s.protocol, steps, [2]string{"first", "second"}, first, second)
	}
	const fill = `intact> INCR n | BLPOP l 0
intact> EVAL "for i=1,200 do redis.call('SADD','s',i) end" 0
`
	for line, failure := range map[string]string{
		"intact> SPOP s 100":                      `^RESP2:\n> EVAL .*\n> SPOP s 100\nthe command from family.txt:3 differs`,
		"intact kind> SPOP s 100":                 `^RESP2:\n> EVAL .*\n> SPOP s 100\nthe data then differs: SMEMBERS s`,
		"intact shape forget> SPOP s 100":         "",
		"intact> SPOP s 100\nallow ^SPOP .* => .": "",
	} {
		s, err := readText(t, fill+line)
		require.NoError(t, err)
		if err := s.trySeed(1, try); failure == "" {
			assert.NoError(t, err, line)
		} else if assert.Error(t, err, line) {
			assert.Regexp(t, failure, err.Error())
		}
	}
}
