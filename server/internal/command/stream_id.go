package command

import (
	"bytes"
	"errors"
	"math"
	"strings"

	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/stream"
)

var (
	errStreamID      = errors.New("ERR Invalid stream ID specified as stream command argument")
	errStreamIDOrder = errors.New("ERR The ID specified in XADD is equal or smaller than the target stream top item")
)

// parseStreamID reads "ms-seq", or "ms" alone, which gets the given sequence number.
func parseStreamID(arg []byte, seq uint64) (stream.ID, error) {
	const longest = 127 // as in Redis, which allows leading zeros
	if len(arg) > longest {
		return stream.ID{}, errStreamID
	}
	msText, seqText, whole := strings.Cut(dense.View(arg), "-")
	ms, err := parseUint(msText)
	if whole && err == nil {
		seq, err = parseUint(seqText)
	}
	if err != nil {
		return stream.ID{}, errStreamID
	}
	return stream.ID{Ms: ms, Seq: seq}, nil
}

// parseStreamIDs reads a list of IDs.
func parseStreamIDs(args [][]byte) ([]stream.ID, error) {
	ids := make([]stream.ID, len(args))
	p := parser{rest: args}
	for i := 0; p.more(); i++ {
		ids[i] = p.streamID()
	}
	return ids, p.err
}

// streamID reads the ID of one entry.
func (p *parser) streamID() stream.ID {
	id, err := parseStreamID(p.next(), 0)
	p.fail(err)
	return id
}

// parseStreamBound is parseStreamID that also takes - and + for the two ends.
func parseStreamBound(arg []byte, seq uint64) (stream.ID, error) {
	switch string(arg) {
	case "-":
		return stream.ID{}, nil
	case "+":
		return stream.MaxID, nil
	}
	return parseStreamID(arg, seq)
}

// parseStreamEdge reads one end of a range, which a leading ( moves inward by a step.
func parseStreamEdge(arg []byte, seq uint64, step func(stream.ID) (stream.ID, bool), end string) (stream.ID, error) {
	text, exclusive := bytes.CutPrefix(arg, []byte("("))
	if !exclusive {
		return parseStreamBound(text, seq)
	}
	id, err := parseStreamID(text, seq)
	if err != nil {
		return id, err
	}
	id, ok := step(id)
	if !ok {
		return id, errors.New("ERR invalid " + end + " ID for the interval")
	}
	return id, nil
}

// streamSpan reads the two ends of a range.
func (p *parser) streamSpan(start, end []byte) stream.Span {
	first, err := parseStreamEdge(start, 0, stream.ID.Next, "start")
	p.fail(err)
	last, err := parseStreamEdge(end, math.MaxUint64, stream.ID.Prev, "end")
	p.fail(err)
	return stream.Span{First: first, Last: last}
}

// newStreamID is the ID that XADD asks for, which may leave parts to the server.
type newStreamID struct {
	id            stream.ID
	anyMs, anySeq bool
}

func (p *parser) newStreamID() newStreamID {
	if p.flag("*") {
		return newStreamID{anyMs: true, anySeq: true}
	}
	text, anySeq := bytes.CutSuffix(p.next(), []byte("-*"))
	id, err := parseStreamID(text, 0)
	p.fail(err)
	if anySeq && bytes.Contains(text, []byte("-")) {
		p.fail(errStreamID)
	}
	return newStreamID{id: id, anySeq: anySeq}
}

// after returns the ID to give the entry that follows last.
func (n newStreamID) after(last stream.ID, now int64) (stream.ID, error) {
	next, ok := last.Next()
	if !ok {
		return next, errors.New("ERR The stream has exhausted the last possible ID, unable to add more items")
	}
	if n.anyMs {
		n.id.Ms = max(uint64(max(now, 0)), next.Ms)
	}
	if n.anySeq && n.id.Ms == next.Ms {
		return next, nil
	}
	if n.id.Less(next) {
		return next, errStreamIDOrder
	}
	return n.id, nil
}

func (c *Call) writeStreamID(id stream.ID) {
	var scratch [stream.MaxIDText]byte
	c.Out.Bulk(id.Append(scratch[:0]))
}
