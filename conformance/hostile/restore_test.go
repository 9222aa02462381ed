package hostile

import (
	"encoding/binary"
	"hash/crc64"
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
		XCLAIM k g b 0 1-1 3-0
		XAUTOCLAIM k g a 0 0
		XACKDEL k g ACKED IDS 1 2-0
		XGROUP DELCONSUMER k g a
		XDELEX k DELREF IDS 1 1-1
		XTRIM k MAXLEN 0`),
	store.Array: commands(`
		ARINFO k FULL
		ARGREP k + - GLOB * WITHVALUES
		AROP k 0 18446744073709551614 SUM
		ARLASTITEMS k 100
		ARINSERT k x y
		ARRING k 2 z
		ARDELRANGE k 0 18446744073709551614`),
	store.Vector: commands(`
		VECTOR.INFO k
		VECTOR.QUERY k TOPK 1 VALUES 2 1 1
		VECTOR.GET k a
		VECTOR.ADD k c VALUES 2 1 0
		VECTOR.DEL k a`),
	store.JSON: commands(`
		JSON.GET k $..*
		JSON.RESP k
		JSON.NUMINCRBY k $..* 1
		JSON.ARRAPPEND k $..* 1
		JSON.MERGE k $ {"b":null,"d":1}
		JSON.CLEAR k $.a
		JSON.DEL k $..a`),
}

var firstReleaseBodies = []string{
	"\x01\x02\x02\x01a\x01b",
	"\x01\x03\x02\x01a\x01b",
	"\x01\x04\x02\x01a\x00\x00\x00\x00\x00\x00\xf8\x3f\x01b\x00\x00\x00\x00\x00\x00\xf0\xff",
	"\x01\x05\x02\x01a\x011\x01b\x012\x01\x01b\x80\xe0\x9e\xcc\xe5\xee\x01",
	"\x01\x06\x01\x01\x01\x05\x02\x01f\x01v\x01\x01\x00\x00\x02\x01\x01g\x01\x01\x02\x01\x01a\x02\x02\x01\x01\x01\x02\x02",
	"\x01\x07\x12" + `{"a":[1,2.5,null]}`,
}

var jones = crc64.MakeTable(0x95ac9329ac4bc9b5)

// payloads returns the DUMP of each sample, and some from the first release, without their checksums.
func payloads(t testing.TB, s *server.Server) (bodies [][]byte) {
	exchange(t, s, samples)
	for _, key := range sampleKeys {
		payload := exchange(t, s, [][]string{{"DUMP", key}})[0].Text
		bodies = append(bodies, []byte(payload[:len(payload)-8]))
	}
	for _, body := range firstReleaseBodies {
		bodies = append(bodies, []byte(body))
	}
	return bodies
}

// restoreAndUse signs a body as Redis does, and as the first release did.
func restoreAndUse(t *testing.T, s *server.Server, body []byte) (restored bool) {
	for _, sum := range []uint64{^crc64.Update(math.MaxUint64, jones, body), xxh3.Hash(body)} {
		restored = usePayload(t, s, binary.LittleEndian.AppendUint64(slices.Clone(body), sum)) || restored
	}
	return restored
}

// usePayload uses the value if RESTORE takes it. After each use the value must still be copied.
func usePayload(t *testing.T, s *server.Server, payload []byte) (restored bool) {
	if _, err := s.Do("RESTORE", "k", 0, payload, "REPLACE"); err != nil {
		require.NotContains(t, err.Error(), "internal error", "%q", payload)
		return false
	}
	name, err := s.Do("TYPE", "k")
	require.NoError(t, err)
	var program [][]string
	for kind, all := range uses {
		for _, use := range all {
			if kind.String() == name {
				program = append(program, use, []string{"COPY", "k", "copy", "REPLACE"})
			}
		}
	}
	replies := exchange(t, s, program)
	for i, command := range program {
		if command[0] == "COPY" && replies[i].Kind == wire.Error {
			t.Fatalf("%q is not copied after %q: %v", payload, program[i-1], replies[i])
		}
	}
	s.FastForward(time.Millisecond)
	s.FlushAll()
	return true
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
