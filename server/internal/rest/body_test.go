package rest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/resp"
)

// decode is what encoding/json makes of a pipeline. A command that cannot run is nil.
func decode(body []byte) (commands [][]string, ok bool) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var arrays [][]any
	if !json.Valid(body) || decoder.Decode(&arrays) != nil {
		return nil, false
	}
	for _, array := range arrays {
		if array == nil {
			return nil, false
		}
		var args []string
		for _, arg := range array {
			switch arg.(type) {
			case []any, map[string]any:
				return nil, false
			case string, bool, json.Number:
				args = append(args, fmt.Sprint(arg))
			}
		}
		if len(args) < len(array) {
			args = nil
		}
		commands = append(commands, args)
	}
	return commands, len(commands) > 0
}

func FuzzBodyAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`[["SET","k",1]]`, "\uFEFF [ [ true , false ]\r\n, [ null ] , [ ] ] ", `[[-0.1e+5,0,1E9]]`, `[[01]]`, `[[1.]]`, `[[-]]`,
		`[["\ud83d\ude00\ud83d\u0041\ude00\ud83d\ud83d\ude00\ufffd"]]`, `[["\"\\\/\b\f\n\r\t\u00e9"]]`, `[["\u+123"]]`, `[["\x"]]`,
		"[[\"é😀\xff\xf0\x9f\xed\xa0\x80\"]]", "[[\"\n\"]]", `[["a"],]`, `[[{}]]`, `[null]`, "[[1]]\x00", `[["\ud83d\u12"]]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		want, valid := decode(body)
		for _, src := range []io.Reader{bytes.NewReader(body), iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(body)))} {
			s, b := scanner{src: src}, batch{limit: resp.MaxSize}
			err := s.readCommands(&b)
			require.Equal(t, valid, err == nil, "error: %v", err)
			if !valid {
				continue
			}
			got := make([][]string, len(b.commands))
			for i, c := range b.commands {
				for _, arg := range c.args {
					got[i] = append(got[i], string(arg))
				}
			}
			require.Equal(t, want, got)
		}
	})
}

func TestWhatARequestKeepsIsBounded(t *testing.T) {
	const body = `[["GET","k"],[]]`
	const cost = len("GETk") + 2*argCost + 2*commandCost
	for room, want := range map[int]error{cost: nil, cost - 1: errTooMuch} {
		s := scanner{src: strings.NewReader(body)}
		require.Equal(t, want, s.readCommands(&batch{limit: 100, kept: int64(maxKept - room)}))
	}
}

func TestABodyThatIsCutShortIsNoValue(t *testing.T) {
	s := scanner{src: io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))}
	_, err := s.readRaw(&batch{limit: 100})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
