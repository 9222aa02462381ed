package server

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/fakestash/fakestash/server/internal/control"
)

// verdict is a report with all that a test kit needs, so that the kit holds no logic.
type verdict struct {
	Report
	Clean bool   `json:"clean"`
	Text  string `json:"text"`
}

func (c *controls) report(_ control.Call, body struct {
	Since json.RawMessage `json:"since,omitempty"`
	Allow []FindingKind   `json:"allow,omitempty"`
}) (any, error) {
	mark, err := parseMark(string(body.Since))
	if err != nil {
		return nil, err
	}
	report, err := c.s.ReportSince(mark, body.Allow...)
	return verdict{report, report.Clean(), report.String()}, err
}

func parseMark(text string) (Mark, error) {
	switch text {
	case "", "null", `"reset"`:
		return SinceReset, nil
	case `"start"`:
		return SinceStart, nil
	}
	mark, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, fmt.Errorf(`the field "since" is %.64s: give "start", "reset", or the number that POST mark answered with`, text)
	}
	return Mark(mark), nil
}

func (c *controls) mark() map[string]Mark { return map[string]Mark{"mark": c.s.Mark()} }
