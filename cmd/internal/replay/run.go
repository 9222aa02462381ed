package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fakestash/fakestash/server"
)

// Scenario is a group of experiments on servers of its own.
type Scenario struct {
	Name  string
	Title string
	run   func(*lab)
	turn  turn
}

// turn is when a scenario starts.
type turn int

const (
	earliest turn = iota - 2 // it ends in the longest wait
	early                    // it ends in a wait, which others can use
	middle
	late   // its timings are so short that the early ones' reloads would disturb them
	latest // it judges the slowest command, not the median
)

// Scenarios returns the article's scenarios, in the order in which they are shown.
func Scenarios() []Scenario {
	return []Scenario{
		{"values", "A value over 10 MB is refused", playValues, middle},
		{"collections", "A collection can grow too big to read whole", playCollections, middle},
		{"streams", "Streams are cut short, and stop a consumer", playStreams, middle},
		{"cold", "A hash on disk takes longer to touch as it grows", playCold, early},
		{"recurring", "A hash too big for memory stalls again and again", playRecurring, earliest},
		{"stall", "A big hash stalls its own users, and no one else", playStall, latest},
		{"delete", "Deleting a big hash does not stall", playDelete, middle},
		{"split", "The same data in 1,024 hashes does not stall", playSplit, middle},
		{"value-times", "Big values cost little until traffic arrives", playValueTimes, late},
		{"collection-times", "Reading a whole collection is what grows", playCollectionTimes, late},
		{"pipelines", "A pipeline pays one round trip, at the plan's rate", playPipelines, early},
	}
}

func withLessons() []Scenario { return append(Scenarios(), lessonScenarios()...) }

// Select returns the named scenarios, each once: the article's for no name, and
// the lessons too for "all". Letter case does not matter, and names may be joined by commas.
func Select(names ...string) ([]Scenario, error) {
	all := withLessons()
	var chosen []Scenario
	for _, name := range strings.Fields(strings.ReplaceAll(strings.Join(names, " "), ",", " ")) {
		folded := strings.ReplaceAll(strings.ToLower(name), "_", "-")
		named := func(s Scenario) bool { return s.Name == folded }
		i := slices.IndexFunc(all, named)
		switch {
		case folded == "all":
			chosen = slices.Clone(all)
		case i < 0:
			return nil, unknownScenario(name)
		case !slices.ContainsFunc(chosen, named):
			chosen = append(chosen, all[i])
		}
	}
	if chosen == nil {
		return Scenarios(), nil
	}
	return chosen, nil
}

func unknownScenario(name string) error {
	var names []string
	for _, s := range withLessons() {
		names = append(names, s.Name)
	}
	const columns = 60 // the command line indents an error
	return fmt.Errorf("unknown scenario %q: choose from\n%s", name, strings.Join(wrap(strings.Join(names, ", "), columns), "\n"))
}

// List returns a line for each scenario, with its name and title.
func List() string {
	var lines []string
	for _, s := range withLessons() {
		lines = append(lines, fmt.Sprintf("  %-17s %s", s.Name, s.Title))
	}
	return strings.Join(lines, "\n")
}

// Options changes how scenarios run.
type Options struct {
	// Progress, if set, is told of each long step, from any goroutine.
	Progress func(scenario, step string)

	overrides []server.Option // so that a test can break a behaviour
	inMemory  bool            // so that a test can run in a synctest bubble, where times are exact
}

// Run plays scenarios, and returns their results in the same order. One at a
// time does work or takes timings, while others may be waiting out a stall. If
// ctx ends, so do they, each with an Error.
func Run(ctx context.Context, scenarios []Scenario, o Options) []Result {
	order := make([]int, len(scenarios))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scenarios[a].turn, scenarios[b].turn) })

	results := make([]Result, len(scenarios))
	var playing sync.WaitGroup
	for _, i := range order {
		yielded := make(chan struct{})
		yield := sync.OnceFunc(func() { close(yielded) })
		playing.Go(func() {
			defer yield()
			results[i] = play(ctx, scenarios[i], o, yield)
		})
		<-yielded
	}
	playing.Wait()
	return results
}

// Failed returns the names of the scenarios that did not reproduce.
func Failed(results []Result) (names []string) {
	for _, r := range results {
		if !r.Reproduced {
			names = append(names, r.Scenario)
		}
	}
	return names
}
