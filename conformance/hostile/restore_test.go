package hostile

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
	"github.com/fakestash/fakestash/store"
)

// uses read, change and empty the key k.
var uses = map[store.Kind][][]string{
	store.String: commands(`
		PFCOUNT k
		PFMERGE other k
		PFADD k x y z
		BITCOUNT k
		INCR k
		APPEND k x`),
	store.List: commands(`
		LRANGE k 0 -1
		LINSERT k BEFORE a x
		LPOS k a RANK -1
		LREM k 0 a
		LMOVE k k LEFT RIGHT
		RPOP k 100`),
	store.Set: commands(`
		SSCAN k 0
		SRANDMEMBER k -5
		SADD k a x
		SUNIONSTORE other k
		SREM k b
		SPOP k 100`),
	store.SortedSet: commands(`
		ZRANGE k 0 -1 WITHSCORES
		ZRANGE k - + BYLEX
		GEOPOS k a b
		GEOHASH k a b
		GEOSEARCH k FROMMEMBER a BYRADIUS 9000 km ASC
		ZINCRBY k 1 a
		ZRANK k b
		ZREM k b
		ZUNION 2 k k
		ZPOPMIN k 100`),
	store.Hash: commands(`
		HGETALL k
		HPTTL k FIELDS 3 a b c
		HINCRBY k a 1
		HPERSIST k FIELDS 1 b
		HPEXPIRE k 10 FIELDS 2 a c
		HRANDFIELD k -5 WITHVALUES
		HDEL k a b`),
	store.Stream: commands(`
		XINFO STREAM k FULL
		XINFO GROUPS k
		XINFO CONSUMERS k g
		XREVRANGE k + -
		XPENDING k g
		XPENDING k g - + 10 a
		XREADGROUP GROUP g a STREAMS k 0
		XADD k * f v
		XREADGROUP GROUP g c STREAMS k >
		XCLAIM k g b 0 1-1 3-0 FORCE
		XAUTOCLAIM k g a 0 0
		XACKDEL k g ACKED IDS 1 2-0
		XGROUP DELCONSUMER k g a
		XDELEX k DELREF IDS 1 1-1
		XTRIM k MAXLEN 0`),
	store.JSON: commands(`
		JSON.GET k $..*
		JSON.RESP k
		JSON.NUMINCRBY k $..* 1
		JSON.ARRAPPEND k $..* 1
		JSON.MERGE k $ {"b":null,"d":1}
		JSON.CLEAR k $.a
		JSON.DEL k $..a`),
}

// payloads returns the DUMP of each sample, without its checksum.
func payloads(t testing.TB, s *server.Server) (bodies [][]byte) {
	exchange(t, s, samples)
	for _, key := range sampleKeys {
		payload := exchange(t, s, [][]string{{"DUMP", key}})[0].Text
		bodies = append(bodies, []byte(payload[:len(payload)-8]))
	}
	return bodies
}

// restoreAndUse signs a body, and uses the value if RESTORE takes it. After each
// use the value must still decode, or an eviction would lose it.
func restoreAndUse(t *testing.T, s *server.Server, body []byte) (restored bool) {
	payload := binary.LittleEndian.AppendUint64(slices.Clone(body), xxh3.Hash(body))
	v, err := store.Decode(bytes.Clone(payload))
	program := [][]string{{"FLUSHALL"}, {"RESTORE", "k", "0", string(payload)}}
	if err != nil {
		require.Equal(t, wire.Error, exchange(t, s, program)[1].Kind)
		return false
	}
	for _, use := range uses[store.KindOf(v)] {
		program = append(program, use, []string{"COPY", "k", "copy", "REPLACE"})
	}
	replies := exchange(t, s, program)
	for i, command := range program {
		if command[0] == "COPY" && replies[i].Kind == wire.Error {
			t.Fatalf("%q does not decode after %q: %v", body, program[i-1], replies[i])
		}
	}
	s.FastForward(time.Millisecond)
	return replies[1].Kind != wire.Error
}

func FuzzRestore(f *testing.F) {
	for _, body := range payloads(f, startSmall(f)) {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) { restoreAndUse(t, startSmall(t), body) })
}

func TestEveryByteOfAPayloadSpoiled(t *testing.T) {
	s := startSmall(t)
	for _, body := range payloads(t, s) {
		require.True(t, restoreAndUse(t, s, body))
		for i, b := range body {
			for _, other := range [][]byte{
				{}, {0}, {b + 1}, {b - 1}, {0x7f}, {0xff},
				binary.AppendUvarint(nil, math.MaxInt64), binary.AppendUvarint(nil, math.MaxUint64), binary.AppendUvarint(nil, math.MaxUint64-1),
			} {
				restoreAndUse(t, s, slices.Concat(body[:i], other, body[i+1:]))
			}
		}
	}
}
