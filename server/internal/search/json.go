package search

import (
	"encoding/json"
	"strings"

	"github.com/fakestash/fakestash/store/jsondoc"
)

func parseJSON(data []byte) (jsondoc.Node, error) {
	text, err := jsondoc.Check(data)
	if err != nil {
		return jsondoc.Node{}, err
	}
	node, err := text.Parse()
	if err != nil {
		return jsondoc.Node{}, err
	}
	return *node, nil
}

// member returns an object's member. Anything else has none.
func member(object jsondoc.Node, name string) (jsondoc.Node, bool) {
	if object.Type() == jsondoc.Object {
		for other, node := range object.Children() {
			if other == name {
				return node, true
			}
		}
	}
	return jsondoc.Node{}, false
}

// descend follows a dotted path through objects.
func descend(node jsondoc.Node, path string) (_ jsondoc.Node, ok bool) {
	for name := range strings.SplitSeq(path, ".") {
		node, ok = member(node, name)
		if !ok {
			break
		}
	}
	return node, ok
}

// only returns the one member of an object that has no other.
func only(object jsondoc.Node) (name string, node jsondoc.Node, ok bool) {
	if object.Type() == jsondoc.Object && object.Len() == 1 {
		for name, node := range object.Children() {
			return name, node, true
		}
	}
	return "", node, false
}

func printJSON(node jsondoc.Node) string {
	var job jsondoc.Job
	return string(job.Print(jsondoc.Format{}, jsondoc.Selection{Matches: []jsondoc.Node{node}, Bare: true}))
}

func quoteJSON(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
