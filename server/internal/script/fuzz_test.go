package script

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// survive runs a script that may fail, but not by a panic of Go's, and returns its reply.
func survive(t *testing.T, source string, args ...[]byte) (string, error) {
	reply, err := evalOn(&echoHost{ctx: t.Context()}, 20*time.Millisecond, source, args...)
	if err != nil && !strings.Contains(source, "runtime error") {
		require.NotRegexp(t, `runtime error|interface conversion`, err.Error())
	}
	return reply, err
}

func FuzzCJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,null,true],"b":"\ud83d\ude00\n"}`, `[-0x1f,inf]`, `"\u12`, `{"a":`, `"\`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		reply, err := survive(t, `cjson.encode_invalid_numbers('null') return cjson.encode(cjson.decode(ARGV[1]))`, data)
		if err == nil {
			_, text, _ := strings.Cut(reply, "\n")
			require.True(t, json.Valid([]byte(text)), text)
		} else if json.Valid(data) {
			require.Regexp(t, `unicode escape|nested|timed out`, err.Error())
		}
	})
}

func FuzzCMsgpack(f *testing.F) {
	for _, seed := range []string{"\x92\x07\xa1z", "\xde\x00\x01\xa1a\xcb\x42\x7a\x31\x85\xc5\x00\x00\x00", "\xdd\xff\xff\xff\xff", "\x81\xc0\x01", "\xd1\xff\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := survive(t, `local packed = cmsgpack.pack((cmsgpack.unpack(ARGV[1])))
			local value = cmsgpack.unpack(ARGV[1])
			local back = cmsgpack.unpack(packed)
			assert(type(value) == 'table' or value ~= value or back == value, 'changed')`, data)
		if err != nil {
			require.NotContains(t, err.Error(), "changed")
		}
	})
}

func FuzzStruct(f *testing.F) {
	f.Add([]byte(">!4bi3Bc0sd"), []byte("\x01\x00\x00\x00\x01\x02\x03\x02abcd\x00 and the rest"))
	f.Add([]byte("i32c99999999999"), []byte("x"))
	f.Fuzz(func(t *testing.T, format, data []byte) {
		_, _ = survive(t, `return struct.size(ARGV[1])`, format)
		_, _ = survive(t, `return struct.pack(ARGV[1], struct.unpack(ARGV[1], ARGV[2]))`, format, data)
	})
}

func FuzzStrings(f *testing.F) {
	f.Add([]byte("^(%w+)%s*=()[^%]a-c]-%1%b()%f[%d]$"), []byte("key = key(a)1"))
	f.Add([]byte("%-5.2s %#x %q %"), []byte("12"))
	f.Fuzz(func(t *testing.T, pattern, subject []byte) {
		_, _ = survive(t, `return {ARGV[2]:find(ARGV[1]), ARGV[2]:gsub(ARGV[1], ARGV[2])}`, pattern, subject)
		_, _ = survive(t, `return ARGV[1]:format(ARGV[2], ARGV[2], -1.5)`, pattern, subject)
	})
}

func FuzzScript(f *testing.F) {
	for _, source := range endless {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { _, _ = survive(t, source) })
}
