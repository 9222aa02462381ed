package match

import (
	"errors"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

const maxPages = 100_000

// Do runs a command. Under the scan mark it follows the cursor to the end and
// returns the elements of all pages, sorted, since servers cut pages as they
// like. From a cursor other than 0 it returns no elements, for the same reason.
func (r Rule) Do(c *wire.Client, args []string) (wire.Value, error) {
	if !r.Scan {
		return c.Do(args...)
	}
	pages, err := Walk(c, args)
	if err != nil {
		return wire.Value{}, err
	}
	all := wire.Value{Kind: wire.Array}
	for _, page := range pages {
		if !isPage(page) {
			return page, nil
		}
		if args[cursorAt(args)] == "0" {
			all.Items = append(all.Items, page.Items[1].Items...)
		}
	}
	pairs := Has(args[:1], "ZSCAN") || Has(args[:1], "HSCAN") && !Has(args, "NOVALUES") || Has(args, "WITHTYPE")
	return Rule{Unordered: true, Pairs: pairs}.Sorted(all), nil
}

// Walk returns every reply to a scan, up to the last page or the first that is no page.
func Walk(c *wire.Client, args []string) (pages []wire.Value, err error) {
	args = slices.Clone(args)
	for range maxPages {
		page, err := c.Do(args...)
		pages = append(pages, page)
		if err != nil || !isPage(page) || page.Items[0].Text == "0" {
			return pages, err
		}
		args[cursorAt(args)] = page.Items[0].Text
	}
	return nil, errors.New("the cursor never came back to 0")
}

func isPage(v wire.Value) bool {
	return v.Kind == wire.Array && len(v.Items) == 2 && v.Items[0].Kind == wire.Bulk && v.Items[1].Kind == wire.Array
}

func cursorAt(args []string) int {
	if Has(args[:1], "SCAN") {
		return 1
	}
	return 2
}

// Has reports whether args hold one of the words, in any letter case.
func Has(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, strings.ToUpper(arg)) })
}
