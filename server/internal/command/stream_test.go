package command

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStreamNotes(t *testing.T) {
	r := newRig(t, "XADD s 1 a 1", "XADD s 2 a 2", "XADD s 3 a 3", "XGROUP CREATE s g 0")
	r.Plan.StreamCount = 2
	for line, cut := range map[string]bool{
		"XRANGE s - +": true, "XREVRANGE s + -": true, "XREAD STREAMS s 0": true, "XREAD STREAMS s s 0 2": true,
		"XRANGE s 2 +": false, "XRANGE s - 2": false, "XRANGE s - + COUNT 2": false, "XINFO STREAM s FULL COUNT 1": false,
	} {
		assert.Equal(t, cut, r.do(line).Cut, line)
	}
	assert.Equal(t, Notes{Hits: 1, Cut: true}, r.do("XREADGROUP GROUP g ann STREAMS s >"))
	assert.Equal(t, Notes{Hits: 1, Pending: 3}, r.do("XREADGROUP GROUP g ann STREAMS s >"))
	assert.False(t, r.do("XADD s * a 1").Trims)
	assert.True(t, r.do("XADD s MAXLEN ~ 1000 * a 1").Trims)
}

func TestStreamEvents(t *testing.T) {
	r := newRig(t, "XADD s 1 a 1", "XADD s 2 a 2")
	for _, step := range []struct {
		line   string
		events []string
	}{
		{"XADD s MAXLEN 2 3 a 3", []string{"xadd", "xtrim"}},
		{"XTRIM s MAXLEN 2", nil},
		{"XGROUP CREATE s g 0", []string{"xgroup-create"}},
		{"XREADGROUP GROUP g ann STREAMS s >", []string{"xgroup-createconsumer"}},
		{"XCLAIM s g ann 0 2", nil},
		{"XAUTOCLAIM s g ann 0 0", nil},
		{"XDEL s 2", []string{"xdel"}},
		{"XDELEX s DELREF IDS 1 2", nil},
		{"XDELEX s DELREF IDS 1 2", nil},
		{"XACK s g 3", nil},
		{"XACK s g 3", nil},
		{"XACKDEL s g IDS 1 3", []string{"xdel"}},
		{"XGROUP SETID s g $", []string{"xgroup-setid"}},
		{"XGROUP DELCONSUMER s g ann", []string{"xgroup-delconsumer"}},
		{"XGROUP DESTROY s g", []string{"xgroup-destroy"}},
	} {
		r.do(step.line)
		assert.Equal(t, strings.Join(step.events, " "), strings.Join(r.events, " "), step.line)
	}
}

func TestCallCanPinTheTrimSlack(t *testing.T) {
	r := newRig(t, "XADD s 1 a 1", "XADD s 2 a 2", "XTRIM s MAXLEN ~ 1")
	assert.Empty(t, r.events)
	r.TrimSlack = func(int64) int64 { return 0 }
	r.do("XTRIM s MAXLEN ~ 1")
	assert.Equal(t, []string{"xtrim"}, r.events)
}

func TestBlockedXREADKeepsItsPlace(t *testing.T) {
	r := newRig(t, "XADD s 1 n old")
	const line = "XREAD BLOCK 0 STREAMS other s $ $"
	request := []byte(line)
	args := bytes.Fields(request)
	require.ErrorIs(t, r.try(args), ErrBlocked)
	assert.Equal(t, line, string(request))

	r.Client.Blocked.Store(true)
	r.do("SET other text")
	require.ErrorIs(t, r.try(args), ErrBlocked)
	r.do("XADD s 2 n new")
	require.NoError(t, r.try(args))
	assert.Contains(t, string(r.Out.Bytes()), "new")
	assert.NotContains(t, string(r.Out.Bytes()), "old")
}

func TestMayWait(t *testing.T) {
	for line, want := range map[string]bool{
		"BLPOP k 0": true, "xread block 0 streams s $": true, "XREADGROUP GROUP g c BLOCK 5 STREAMS s >": true,
		"XLEN BLOCK": false, "XREAD STREAMS BLOCK 0": false, "XREADGROUP GROUP BLOCK 0 STREAMS s >": false,
	} {
		args := bytes.Fields([]byte(line))
		spec, err := Lookup(args)
		require.NoError(t, err)
		assert.Equal(t, want, spec.MayWait(args), line)
	}
}

func TestXREADOfOneStreamManyTimesStopsAtTheReplyLimit(t *testing.T) {
	r := newRig(t, "XADD s 1 field value")
	r.Plan.RequestSize = 100
	args := bytes.Fields([]byte("XREAD STREAMS" + strings.Repeat(" s", 1000) + strings.Repeat(" 0", 1000)))
	require.ErrorContains(t, r.try(args), "max request size exceeded")
	assert.Less(t, r.Out.Len(), 200)
}
