package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/internal/upstash"
	"github.com/fakestash/fakestash/server/internal/search"
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/glob"
	"github.com/fakestash/fakestash/store/schema"
)

// The commands that read every key, or change what a name refers to, take the global lock.
var searchCommands = []row{
	{"SEARCH.AGGREGATE", 4, Reads, first(Read), searchAggregate},
	{"SEARCH.ALIASADD", 3, Writes | Global, span(1, 2, 1, Peek), searchAliasAdd},
	{"SEARCH.ALIASDEL", 2, Writes | Global, first(Peek), searchAliasDel},
	{"SEARCH.COUNT", 3, Reads, first(Read), searchCount},
	{"SEARCH.CREATE", -8, Writes | Global, first(Replace), searchCreate},
	{"SEARCH.DESCRIBE", 2, Reads, first(Read), searchDescribe},
	{"SEARCH.DROP", 2, Writes, first(Drop), searchDrop},
	{"SEARCH.LISTALIASES", 1, Reads, nil, searchListAliases},
	{"SEARCH.LISTINDEXES", -1, Reads, nil, searchListIndexes},
	{"SEARCH.QUERY", -3, Reads, first(Read), searchQuery},
	{"SEARCH.REINDEX", 2, Writes | Global, first(Peek), searchReindex},
	{"SEARCH.WAITINDEXING", 2, Reads, first(Read), searchWaitIndexing},
}

// searchIndex returns the index that the first argument names, by an alias or not, or nil.
func (c *Call) searchIndex() (*search.Index, error) {
	name := c.Search.Resolve(string(c.Args[1]))
	if name == string(c.Args[1]) {
		return c.searchIndexAt(c.Args[1])
	}
	if err := c.Client.User.Load().MayAccess([]byte(name)); err != nil {
		return nil, err
	}
	return c.Search.Named(name, c.Now), nil
}

// searchIndexAt returns the index at one of the command's keys, or nil.
func (c *Call) searchIndexAt(key []byte) (*search.Index, error) {
	if _, err := c.hasKind(key, store.Search); err != nil {
		return nil, err
	}
	return c.Search.Named(string(key), c.Now), nil
}

// catchUp applies the index's updates that are older than the lag, and returns how many are still
// pending. It uses the server's lag even for the Go API, whose calls would otherwise apply the
// updates early for every client.
func (c *Call) catchUp(ix *search.Index) int { return ix.Settle(c.Now, c.Search.Plan().IndexLag) }

// SEARCH.CREATE name ON type (PREFIX count prefix... | key) [LANGUAGE l] [SKIPINITIALSCAN] [EXISTSOK] SCHEMA field...
func searchCreate(c *Call) error {
	name := c.Args[1]
	p := c.parse(2)
	s := &schema.Schema{Language: "english"}
	var skipScan, existsOK bool
	for p.err == nil && !p.flag("SCHEMA") {
		switch {
		case s.On == "" && p.option("ON", 2):
			s.On = strings.ToUpper(string(p.next()))
			if s.On == "STREAM" {
				s.Prefixes = append(s.Prefixes, string(p.next()))
			}
		case s.Prefixes == nil && p.flag("PREFIX"):
			s.Prefixes = p.words(1)
		case p.flag("LANGUAGE"):
			s.Language = strings.ToLower(string(p.next()))
		case p.setIfFlag("SKIPINITIALSCAN", &skipScan), p.setIfFlag("EXISTSOK", &existsOK):
		default:
			p.fail(errSyntax)
		}
	}
	for p.more() {
		s.Fields = append(s.Fields, p.schemaField())
	}
	if len(s.Fields) == 0 || len(s.Prefixes) == 0 || s.On == "STREAM" && len(s.Prefixes) > 1 {
		p.fail(errSyntax)
	}
	if p.err != nil {
		return p.err
	}
	if err := search.Check(s); err != nil {
		return err
	}
	existing, err := c.searchIndexAt(name)
	switch {
	case err != nil:
		return err
	case existing == nil:
	case !existsOK:
		return fmt.Errorf("ERR Index %s already exists", name)
	case !existing.Schema.Equal(s):
		return fmt.Errorf("ERR Index %s already exists with a different configuration", name)
	default:
		c.Out.Flag(false)
		return nil
	}
	if err := upstash.CheckIndexes(c.Plan, int64(len(c.Search.Indexes(c.Now))+1)); err != nil {
		return err
	}
	c.Out.Flag(true)
	return c.Search.Create(c.Tx, c.Plan, name, s, !skipScan)
}

// words reads a count of least or more, and copies that many arguments. The result is never nil.
func (p *parser) words(least int64) []string {
	words := []string{}
	for _, arg := range p.list(p.atLeast(least, errSyntax), errSyntax) {
		words = append(words, string(arg))
	}
	return words
}

// schemaField reads: name type [FAST] [NOSTEM] [NOTOKENIZE] [FROM source]
func (p *parser) schemaField() schema.Field {
	f := schema.Field{Name: string(p.next()), Type: fieldType(p.next())}
	if !f.Type.Known() {
		p.fail(fmt.Errorf("ERR Unknown field type: %s", f.Type))
	}
	for p.more() && !p.atField() {
		switch {
		case f.Type == schema.Keyword && p.flag("FAST"):
		case f.Type.Scalar() && p.setIfFlag("FAST", &f.Fast):
		case f.Type.Textual() && p.setIfFlag("NOSTEM", &f.NoStem):
		case f.Type == schema.Text && p.setIfFlag("NOTOKENIZE", &f.NoTokenize):
		case f.From == "" && p.option("FROM", 1):
			f.From = string(p.next())
		default:
			p.fail(errSyntax)
		}
	}
	return f
}

func fieldType(arg []byte) schema.Type { return schema.Type(strings.ToUpper(clip(arg))) }

// atField reports whether the next field starts here. A word that spells an option is normally
// that option. But a field may have such a name, as "from" does, so the word starts a field if it
// is not in upper case and a type in upper case follows it.
func (p *parser) atField() bool {
	for _, option := range []string{"FAST", "NOSTEM", "NOTOKENIZE", "FROM"} {
		if is(p.rest[0], option) {
			return string(p.rest[0]) != option && len(p.rest) > 1 && schema.Type(p.rest[1]).Known()
		}
	}
	return true
}

// SEARCH.DROP name
func searchDrop(c *Call) error {
	if _, err := c.searchIndexAt(c.Args[1]); err != nil {
		return err
	}
	c.Out.Flag(c.remove(c.Args[1]))
	return nil
}

// SEARCH.REINDEX name
func searchReindex(c *Call) error {
	ix, err := c.searchIndex()
	c.Out.Flag(ix != nil)
	if ix == nil {
		return err
	}
	return c.Search.Reindex(c.Tx, c.Plan, ix)
}

// SEARCH.WAITINDEXING name
func searchWaitIndexing(c *Call) error {
	ix, err := c.searchIndex()
	if ix != nil {
		ix.Settle(c.Now, 0)
	}
	c.Out.Flag(ix != nil)
	return err
}

// SEARCH.DESCRIBE name
func searchDescribe(c *Call) error {
	ix, err := c.searchIndex()
	if ix == nil {
		c.Out.Null()
		return err
	}
	s := ix.Schema
	pending := c.catchUp(ix)
	var fields [][]string
	for _, f := range s.Fields {
		fields = append(fields, append([]string{f.Name, string(f.Type)}, f.Options()...))
	}
	description := search.Object{
		{Name: "name", Value: ix.Name},
		{Name: "type", Value: s.On},
		{Name: "prefixes", Value: s.Prefixes},
		{Name: "language", Value: s.Language},
		{Name: "indexSize", Value: ix.Size()},
		{Name: "pendingUpdates", Value: int64(pending)},
		{Name: "schema", Value: fields},
	}
	if slices.ContainsFunc(s.Fields, func(f schema.Field) bool { return f.Type == schema.Hybrid }) {
		description = append(description, search.Member{Name: "embeddings", Value: "fakestash has " + search.StandIn})
	}
	c.writeSearchValue(description)
	return nil
}

// SEARCH.LISTINDEXES [MATCH glob] [LIMIT n] [OFFSET n]
func searchListIndexes(c *Call) error {
	p := c.parse(1)
	pattern := glob.Stored("*")
	var limit, offset int64
	for p.more() {
		switch {
		case p.option("MATCH", 1):
			var err error
			pattern, err = glob.Compile(string(p.next()))
			p.fail(err)
		case p.flag("LIMIT"):
			limit = p.atLeast(0, errNotPositive)
		case p.flag("OFFSET"):
			offset = p.atLeast(0, errNotPositive)
		default:
			p.fail(errSyntax)
		}
	}
	if p.err != nil {
		return p.err
	}
	var list []search.Object
	for _, ix := range c.Search.Indexes(c.Now) {
		switch {
		case !pattern.Match(ix.Name):
		case offset > 0:
			offset--
		case limit == 0 || int64(len(list)) < limit:
			list = append(list, search.Object{{Name: "name", Value: ix.Name}, {Name: "type", Value: ix.Schema.On}})
		}
	}
	c.writeSearchValue(list)
	return nil
}

// SEARCH.ALIASADD alias name
func searchAliasAdd(c *Call) error {
	existed, err := c.Search.SetAlias(c.Tx, string(c.Args[1]), string(c.Args[2]))
	if existed {
		c.Out.Int(2)
	} else {
		c.Out.Int(1)
	}
	return err
}

// SEARCH.ALIASDEL alias
func searchAliasDel(c *Call) error {
	c.Out.Flag(c.Search.DeleteAlias(c.Tx, string(c.Args[1])))
	return nil
}

// SEARCH.LISTALIASES
func searchListAliases(c *Call) error {
	c.writeSearchValue(slices.Collect(slices.Chunk(c.Search.Aliases(), 2)))
	return nil
}

// writeSearchValue writes a [search.Object], or a value that one can hold.
func (c *Call) writeSearchValue(v any) {
	switch v := v.(type) {
	case search.Object:
		c.Out.Map(len(v))
		for _, member := range v {
			c.Out.String(member.Name)
			c.writeSearchValue(member.Value)
		}
	case []search.Object:
		c.Out.Array(len(v))
		for _, object := range v {
			c.writeSearchValue(object)
		}
	case [][]string:
		c.Out.Array(len(v))
		for _, words := range v {
			c.Out.Strings(words)
		}
	case []string:
		c.Out.Strings(v)
	case string:
		c.Out.String(v)
	case int64:
		c.Out.Int(v)
	case float64:
		c.Out.Double(v)
	default:
		c.Out.Null()
	}
}
