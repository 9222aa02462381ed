package console

import (
	"net/http"
	"slices"

	"github.com/fakestash/fakestash/cmd/internal/replay"
)

type lessonChoice struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
}

func listLessons(w http.ResponseWriter, _ *http.Request) {
	var choices []lessonChoice
	for _, l := range replay.Lessons() {
		choices = append(choices, lessonChoice{l.Name, l.Title, l.Summary})
	}
	_ = send(w, choices) // it fails only if the page has gone
}

// runLesson waits its turn, plays a lesson on servers of its own, and sends the
// result. The lesson ends with the request.
func (c *console) runLesson(w http.ResponseWriter, r *http.Request) {
	lessons := replay.Lessons()
	i := slices.IndexFunc(lessons, func(l replay.Lesson) bool { return l.Name == r.PathValue("name") })
	if i < 0 {
		http.Error(w, "There is no such lesson.", http.StatusNotFound)
		return
	}
	select {
	case c.lesson <- struct{}{}:
		defer func() { <-c.lesson }()
	case <-r.Context().Done():
		http.Error(w, "The lesson was cancelled.", http.StatusServiceUnavailable)
		return
	}
	results := replay.Run(r.Context(), []replay.Scenario{lessons[i].Scenario}, replay.Options{})
	_ = send(w, results[0]) // it fails only if the page has gone
}
