package console

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/fakestash/fakestash/server"
)

// linger is how long a recording outlasts the last page. A tab in the background may poll only once a minute.
const linger = 2 * time.Minute

// watch is the one recording that all pages share, so that a reload loses nothing.
type watch struct {
	mu        sync.Mutex // guards the rest
	recording *server.Recording
	id        string
	idle      *time.Timer // stops the recording
}

// keep returns the recording and its id. It starts one if it must, and puts off its end.
func (w *watch) keep(s *server.Server) (*server.Recording, string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	stillRecording := w.idle != nil && w.idle.Stop()
	if !stillRecording {
		w.recording = s.Record()
		w.id = rand.Text()
	}
	w.idle = time.AfterFunc(linger, w.recording.Stop)
	return w.recording, w.id
}

type frame struct {
	Recording string `json:"recording"`
	server.Timeline
}

// serveTimeline sends the spans that are new or have changed since the page's last
// frame, or all of them if that was of another recording.
func (c *console) serveTimeline(w http.ResponseWriter, r *http.Request) {
	recording, id := c.watch.keep(c.server)
	var since int64
	if r.FormValue("recording") == id {
		since, _ = strconv.ParseInt(r.FormValue("since"), 10, 64) // 0 asks for all
	}
	send(w, frame{id, recording.Since(time.Duration(since))})
}
