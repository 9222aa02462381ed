package jsondoc

import (
	"fmt"
	"regexp/syntax"

	"github.com/fakestash/fakestash/internal/regex"
)

const maxPatternText = 1024 // bytes

// search reports whether a regular expression matches somewhere in text.
func (j *Job) search(text, source string) bool {
	p, err := j.pattern(source)
	if err != nil {
		j.Fail(fmt.Errorf("ERR invalid regular expression in JSON path: %w", err))
		return false
	}
	return j.spend(4+(len(source)+len(text))/64) && p.Search(text, j.spend)
}

// pattern compiles a regular expression, once for the job.
func (j *Job) pattern(source string) (*regex.Pattern, error) {
	if p, ok := j.patterns[source]; ok {
		return p, nil
	}
	if len(source) > maxPatternText {
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternText)
	}
	p, steps, err := regex.Compile(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	if j.patterns == nil {
		j.patterns = map[string]*regex.Pattern{}
	}
	j.patterns[source] = p
	j.spend(steps)
	return p, nil
}
