package command

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/vector"
)

var vectorCommands = []row{
	{"VECTOR.ADD", -5, Writes, first(Grow), vectorAdd},
	{"VECTOR.COUNT", 2, Reads | Fast, first(Read), withValue(countElements[*vector.Index])},
	{"VECTOR.CREATE", -6, Writes | Fast, first(Grow), vectorCreate},
	{"VECTOR.DEL", 3, Writes | Fast, first(Edit), vectorDel},
	{"VECTOR.DROP", 2, Writes, first(Drop), vectorDrop},
	{"VECTOR.GET", 3, Reads | Fast, first(Read), vectorGet},
	{"VECTOR.INFO", 2, Reads | Fast, first(Read), vectorInfo},
	{"VECTOR.QUERY", -6, Reads, first(Read), vectorQuery},
}

const (
	maxTopK       = 1000
	unitTolerance = 0.001 // of the squared length
)

var errVectorBlob = errors.New("ERR a vector's blob must be a non-zero multiple of 4 bytes")

// within reads an integer from 1 to most, for the option with the given name.
func (p *parser) within(name string, most int) int {
	n, err := parseInt(p.next())
	if err != nil || n < 1 || n > int64(most) {
		p.fail(fmt.Errorf("ERR %s must be an integer from 1 to %d", name, most))
		return 0
	}
	return int(n)
}

// vector reads `VALUES count element... | FP32 blob | BASE64-FP32 text`.
func (p *parser) vector() (v []float32) {
	switch {
	case p.flag("VALUES"):
		n := p.within("the count of VALUES", vector.MaxDimension)
		v = make([]float32, min(n, len(p.rest)+1))
		for i := range v {
			v[i] = float32(p.float())
		}
	case p.flag("FP32"):
		v = p.floats(p.next())
	case p.flag("BASE64-FP32"):
		blob, err := base64.StdEncoding.AppendDecode(nil, p.next())
		if err != nil {
			p.fail(errors.New("ERR BASE64-FP32 must be followed by standard base64"))
		}
		v = p.floats(blob)
	default:
		p.fail(errSyntax)
	}
	if !vector.Finite(v) {
		p.fail(errors.New("ERR a vector's elements must be finite 32-bit floats"))
	}
	return v
}

func (p *parser) floats(blob []byte) []float32 {
	if len(blob) == 0 || len(blob)%vector.ElementSize != 0 {
		p.fail(errVectorBlob)
		return nil
	}
	return vector.FromBytes(dense.View(blob))
}

func (p *parser) vectorID() string {
	id := p.next()
	if len(id) == 0 {
		p.fail(errors.New("ERR a vector's id must not be empty"))
	}
	return dense.View(id)
}

func (p *parser) metric() vector.Metric {
	for metric := range vector.Dot + 1 {
		if p.flag(metric.String()) {
			return metric
		}
	}
	p.fail(errors.New("ERR METRIC must be COSINE, EUCLIDEAN or DOT"))
	return 0
}

// vectorIndex returns the index at the command's key, once all the arguments are read without a fault.
func (c *Call) vectorIndex(p *parser) (*vector.Index, error) {
	if err := p.done(); err != nil {
		return nil, err
	}
	x, err := find[vector.Index](c, c.Args[1])
	if x == nil && err == nil {
		err = fmt.Errorf("ERR Index %s is not found", c.Args[1])
	}
	return x, err
}

// vectorIndexFor is vectorIndex, and also checks that v suits the index.
func (c *Call) vectorIndexFor(p *parser, v []float32) (*vector.Index, error) {
	x, err := c.vectorIndex(p)
	square := vector.SquaredLength(v)
	switch {
	case err != nil:
	case len(v) != x.Dimension():
		err = fmt.Errorf("ERR vector dimension mismatch: expected %d, got %d", x.Dimension(), len(v))
	case x.Metric() == vector.Dot && math.Abs(square-1) > unitTolerance:
		err = errors.New("ERR dot metric only accepts unit-length vectors")
	case x.Metric() == vector.Cosine && square == 0:
		err = errors.New("ERR cosine metric does not accept the zero vector")
	}
	return x, err
}

// VECTOR.CREATE key DIM dimension METRIC COSINE | EUCLIDEAN | DOT [EXISTSOK]
func vectorCreate(c *Call) error {
	var dimension int
	var metric vector.Metric
	var hasMetric, existsOK bool
	key := c.Args[1]
	p := c.parse(2)
	for p.more() {
		switch {
		case p.option("DIM", 1):
			dimension = p.within("DIM", vector.MaxDimension)
		case p.option("METRIC", 1):
			metric = p.metric()
			hasMetric = true
		case !p.setIfFlag("EXISTSOK", &existsOK):
			p.fail(errSyntax)
		}
	}
	if dimension == 0 || !hasMetric {
		p.fail(errSyntax)
	}
	if p.err != nil {
		return p.err
	}
	x, err := find[vector.Index](c, key)
	switch {
	case err != nil:
		return err
	case x == nil:
		c.save(key, vector.New(dimension, metric), event.VectorCreate)
	case !existsOK:
		return fmt.Errorf("ERR Index %s already exists", key)
	case x.Dimension() != dimension || x.Metric() != metric:
		return fmt.Errorf("ERR Index %s already exists with a different configuration", key)
	}
	c.Out.Flag(x == nil)
	return nil
}

// VECTOR.DROP key
func vectorDrop(c *Call) error {
	if _, err := c.hasKind(c.Args[1], store.Vector); err != nil {
		return err
	}
	c.Out.Flag(c.remove(c.Args[1]))
	return nil
}

// VECTOR.INFO key
func vectorInfo(c *Call) error {
	x, err := find[vector.Index](c, c.Args[1])
	if x == nil {
		c.Out.NullArray()
		return err
	}
	c.Out.Map(2)
	c.Out.String("dimension")
	c.Out.Count(x.Dimension())
	c.Out.String("metric")
	c.Out.String(x.Metric().String())
	return nil
}

// VECTOR.ADD key id vector
func vectorAdd(c *Call) error {
	p := c.parse(2)
	id := p.vectorID()
	v := p.vector()
	x, err := c.vectorIndexFor(&p, v)
	if err != nil {
		return err
	}
	c.Out.Flag(x.Put(id, v))
	c.save(c.Args[1], x, event.VectorAdd)
	return nil
}

// VECTOR.GET key id
func vectorGet(c *Call) error {
	p := c.parse(2)
	id := p.vectorID()
	x, err := c.vectorIndex(&p)
	if err != nil {
		return err
	}
	v := x.Get(id)
	if v == nil {
		c.Out.NullArray()
		return nil
	}
	c.Out.Array(len(v))
	for _, element := range v {
		c.Out.Double(float64(element))
	}
	return nil
}

// VECTOR.DEL key id
func vectorDel(c *Call) error {
	p := c.parse(2)
	id := p.vectorID()
	x, err := c.vectorIndex(&p)
	if err != nil {
		return err
	}
	removed := x.Remove(id)
	if removed {
		c.save(c.Args[1], x, event.VectorDel)
	}
	c.Out.Flag(removed)
	return nil
}

// VECTOR.QUERY key TOPK k vector [PROFILE FAST | BALANCED | PRECISE]
func vectorQuery(c *Call) error {
	var k int
	var query []float32
	p := c.parse(2)
	for p.more() {
		switch {
		case p.option("TOPK", 1):
			k = p.within("TOPK", maxTopK)
		case p.option("PROFILE", 1): // the search is exact, whichever it is
			if !p.flag("FAST") && !p.flag("BALANCED") && !p.flag("PRECISE") {
				p.fail(errors.New("ERR PROFILE must be FAST, BALANCED or PRECISE"))
			}
		case query == nil:
			query = p.vector()
		default:
			p.fail(errSyntax)
		}
	}
	if k == 0 || query == nil {
		p.fail(errSyntax)
	}
	x, err := c.vectorIndexFor(&p, query)
	if err != nil {
		return err
	}
	c.workThrough(x, elementTime)
	matches := x.Nearest(query, k)
	c.Out.Array(len(matches))
	for _, match := range matches {
		c.Out.Array(2)
		c.Out.String(match.ID)
		c.Out.Double(match.Score)
	}
	return nil
}
