package search

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/fakestash/fakestash/store/schema"
)

// The codes of a column that is not scalar are the numbers of its terms, and these.
const (
	droppedToken = iota
	nextElement  // stands between the elements of an array of text
	firstTerm
)

// keptSpellings is how many tokens a column remembers the terms of, to spare the stemmer.
const keptSpellings = 1 << 16

// column is one field of every document. It has each document's codes in order, which
// serve phrases, ranges, sorting and aggregation, and each term's documents.
type column struct {
	*schema.Field
	analyzer

	data []byte // the codes, as varints
	ends []int  // in data, by document

	// These are unused in a scalar column.
	terms     []term
	numbers   map[string]uint64 // of the terms
	spellings map[string]uint64
	lengths   []uint32  // the tokens of each document
	norms     []float32 // the length of each document's vector of term counts, in a HYBRID column
	tokens    int64     // of the live documents
}

type term struct {
	text     string
	postings []byte // for each document its distance from the last, and a count if that is not 1
	last     docID
	docs     uint32 // how many live documents have it
	count    uint32 // scratch space, which is 0 between documents
}

func newColumn(f *schema.Field, language string) *column {
	return &column{
		Field: f, analyzer: newAnalyzer(f, language),
		terms: make([]term, firstTerm), numbers: map[string]uint64{}, spellings: map[string]uint64{},
	}
}

// encode appends the codes of one value.
func (c *column) encode(codes []uint64, d datum) []uint64 {
	switch {
	case c.Type.Scalar():
		return append(codes, d.code)
	case c.Type.Textual() && len(codes) > 0:
		codes = append(codes, nextElement)
	}
	if c.whole {
		return append(codes, c.intern(d.text))
	}
	for start, end := c.next(d.text, 0); start < end; start, end = c.next(d.text, end) {
		codes = append(codes, c.codeOfToken(d.text[start:end]))
	}
	return codes
}

func (c *column) codeOfToken(token string) uint64 {
	if code, ok := c.spellings[token]; ok {
		return code
	}
	text, kept := c.term(token)
	if !kept {
		return droppedToken
	}
	if len(c.spellings) == keptSpellings {
		clear(c.spellings)
	}
	code := c.intern(text)
	c.spellings[strings.Clone(token)] = code
	return code
}

func (c *column) intern(text string) uint64 {
	code, ok := c.numbers[text]
	if !ok {
		code, text = uint64(len(c.terms)), strings.Clone(text)
		c.terms, c.numbers[text] = append(c.terms, term{text: text}), code
	}
	return code
}

// add appends the next document.
func (c *column) add(doc docID, codes []uint64) {
	for _, code := range codes {
		c.data = binary.AppendUvarint(c.data, code)
	}
	c.ends = append(c.ends, len(c.data))
	if c.Type.Scalar() {
		return
	}
	var length uint32
	var squares float64
	c.eachTerm(codes, func(t *term, count uint32) {
		t.post(doc, count)
		length += count
		squares += float64(count) * float64(count)
	})
	c.lengths = append(c.lengths, length)
	c.tokens += int64(length)
	if c.Type == schema.Hybrid {
		c.norms = append(c.norms, float32(math.Sqrt(squares)))
	}
}

// remove takes a document out of the statistics.
func (c *column) remove(doc docID, codes []uint64) {
	if !c.Type.Scalar() {
		c.eachTerm(codes, func(t *term, _ uint32) { t.docs-- })
		c.tokens -= int64(c.lengths[doc])
	}
}

// eachTerm visits each distinct term among codes, with its count.
func (c *column) eachTerm(codes []uint64, visit func(t *term, count uint32)) {
	for _, code := range codes {
		c.terms[code].count++
	}
	for _, code := range codes {
		t := &c.terms[code]
		if t.count > 0 && code >= firstTerm {
			visit(t, t.count)
		}
		t.count = 0
	}
}

// codesOf returns a document's codes, in the memory of buffer.
func (c *column) codesOf(doc docID, buffer []uint64) []uint64 {
	start := 0
	if doc > 0 {
		start = c.ends[doc-1]
	}
	buffer = buffer[:0]
	for data := c.data[start:c.ends[doc]]; len(data) > 0; {
		code, size := binary.Uvarint(data)
		buffer, data = append(buffer, code), data[size:]
	}
	return buffer
}

// datumOf returns the value behind a code of a column that is not split into words.
func (c *column) datumOf(code uint64) datum {
	if c.Type.Scalar() {
		return datum{code: code}
	}
	return datum{text: c.terms[code].text}
}

func (t *term) post(doc docID, count uint32) {
	distance := uint64(doc-t.last) << 1
	if count == 1 {
		t.postings = binary.AppendUvarint(t.postings, distance)
	} else {
		t.postings = binary.AppendUvarint(binary.AppendUvarint(t.postings, distance|1), uint64(count))
	}
	t.last = doc
	t.docs++
}

// each yields the documents that have the term, dead ones too, and how often each has it.
func (t *term) each(yield func(docID, uint32) bool) {
	var doc docID
	for data := t.postings; len(data) > 0; {
		distance, size := binary.Uvarint(data)
		doc, data = doc+docID(distance>>1), data[size:]
		count := uint64(1)
		if distance&1 != 0 {
			count, size = binary.Uvarint(data)
			data = data[size:]
		}
		if !yield(doc, uint32(count)) {
			return
		}
	}
}
