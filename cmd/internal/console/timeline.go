package console

import (
	"net/http"
	"time"
)

const (
	frameEvery = 200 * time.Millisecond
	// A page that takes no frame for this long is not watching.
	framePatience = 10 * time.Second
)

// streamTimeline records for as long as the request lasts, and sends a line of
// JSON for each frame: every lane, with its spans that are new or have changed.
func (c *console) streamTimeline(w http.ResponseWriter, r *http.Request) {
	recording := c.server.Record()
	defer recording.Stop()
	ticker := time.NewTicker(frameEvery)
	defer ticker.Stop()
	out := http.NewResponseController(w)
	for sent := time.Duration(0); ; {
		frame := recording.Since(sent)
		if out.SetWriteDeadline(time.Now().Add(framePatience)) != nil || send(w, frame) != nil || out.Flush() != nil {
			return
		}
		sent = frame.Length
		select {
		case <-ticker.C:
		case <-r.Context().Done():
			return
		}
	}
}
