package console

import (
	"net/http"
	"slices"
	"sync"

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
	send(w, choices)
}

// lessonNews is a line of the answer to a request for a lesson. One field is set.
type lessonNews struct {
	Ahead  int           `json:"ahead,omitempty"`
	Step   string        `json:"step,omitempty"`
	Result replay.Result `json:"result,omitzero"`
}

// runLesson says how many are ahead of the page's ticket. If none is, it plays a lesson on
// servers of its own, and sends each step and the result. The lesson ends with the request.
func (c *console) runLesson(w http.ResponseWriter, r *http.Request) {
	lessons := replay.Lessons()
	i := slices.IndexFunc(lessons, func(l replay.Lesson) bool { return l.Name == r.PathValue("name") })
	if i < 0 {
		http.Error(w, "There is no such lesson.", http.StatusNotFound)
		return
	}
	if ahead := c.lessons.enter(r.FormValue("ticket")); ahead > 0 {
		send(w, lessonNews{Ahead: ahead})
		return
	}
	defer c.lessons.leave()
	var sending sync.Mutex
	progress := func(_, step string) {
		sending.Lock()
		defer sending.Unlock()
		send(w, lessonNews{Step: step})
		_ = http.NewResponseController(w).Flush() // it fails only if the page has gone
	}
	progress("", "starting")
	results := replay.Run(r.Context(), []replay.Scenario{lessons[i].Scenario}, replay.Options{Progress: progress})
	send(w, lessonNews{Result: results[0]})
}
