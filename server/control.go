package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/fakestash/fakestash/server/internal/control"
)

// controls holds the endpoints of the control API. Each calls what the Go method
// of the same name does, and returns the error that the method would report.
type controls struct {
	s *Server

	mu    sync.Mutex // guards holds, and orders changes to the plan
	holds map[string]*Hold
}

func (s *Server) controlHandler() http.Handler {
	const GET, POST, DELETE = http.MethodGet, http.MethodPost, http.MethodDelete
	c := &controls{s: s, holds: map[string]*Hold{}}
	return &control.Handler{Users: core(s).service.Users, Paths: map[string]control.Methods{
		"evict":         {POST: control.Takes(c.evict)},
		"hold":          {POST: control.Takes(c.hold)},
		"await-waiters": {POST: control.Takes(c.awaitWaiters)},
		"release":       {POST: control.Takes(c.release)},
		"locks":         {GET: shows(s.Locks)},
		"fill":          {POST: control.Takes(c.fill)},
		"time":          {GET: shows(c.now)},
		"fast-forward":  {POST: control.Takes(c.fastForward)},
		"set-time":      {POST: control.Takes(c.setTime)},
		"faults":        {GET: shows(c.faults), POST: control.Takes(c.addFault), DELETE: does(c.removeFaults)},
		"faults/{id}":   {GET: control.Takes(c.showFault), DELETE: control.Takes(c.removeFault)},
		"restart":       {POST: does(s.restart)},
		"start-outage":  {POST: does(s.startOutage)},
		"end-outage":    {POST: does(s.endOutage)},
		"reset":         {POST: does(c.reset)},
		"plan":          {GET: shows(s.Plan), POST: control.Takes(c.setPlan)},
		"limits":        {GET: shows(s.Plan), POST: control.Takes(c.setLimits)},
		"usage":         {GET: shows(c.usage), POST: control.Takes(c.setUsage)},
		"report":        {GET: control.Takes(c.report), POST: control.Takes(c.report)},
		"mark":          {POST: shows(c.mark)},
	}}
}

// shows makes an endpoint that takes no body, and answers with some state.
func shows[State any](state func() State) control.Endpoint {
	return control.Takes(func(control.Call, control.None) (any, error) { return state(), nil })
}

// does makes an endpoint that takes no body, and answers only with the action's error.
func does(action func() error) control.Endpoint {
	return control.Takes(func(control.Call, control.None) (any, error) { return nil, action() })
}

type keyBody struct {
	Key string `json:"key"`
}

func (c *controls) evict(_ control.Call, body keyBody) (any, error) { return nil, c.s.Evict(body.Key) }

func (c *controls) hold(_ control.Call, body keyBody) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier := c.holds[body.Key]; earlier != nil {
		defer earlier.Release() // the new hold replaces it, so that one release is enough
	}
	c.holds[body.Key] = c.s.HoldLoad(body.Key)
	return nil, nil
}

func (c *controls) release(_ control.Call, body keyBody) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hold := c.holds[body.Key]
	if hold == nil {
		return nil, fmt.Errorf("there is no hold on %.128q", body.Key)
	}
	hold.Release()
	delete(c.holds, body.Key)
	return nil, nil
}

func (c *controls) awaitWaiters(call control.Call, body struct {
	Key       string         `json:"key"`
	Waiters   int            `json:"waiters"`
	TimeoutMS control.Millis `json:"timeoutMs,omitempty"`
}) (any, error) {
	timeout, err := cmp.Or(body.TimeoutMS, 10_000).Duration("timeoutMs")
	if err != nil {
		return nil, err
	}
	if body.Waiters < 1 {
		return nil, fmt.Errorf(`the field "waiters" is %d: it must be 1 or more`, body.Waiters)
	}
	ctx, cancel := context.WithTimeout(call.Context, timeout)
	defer cancel()
	return nil, core(c.s).db.AwaitWaiters(ctx, body.Key, body.Waiters)
}

func (c *controls) fill(_ control.Call, body struct {
	Key   string `json:"key"`
	Count int    `json:"count,omitempty"`
	Type  string `json:"type,omitempty"`
	Size  int    `json:"size,omitempty"`
}) (any, error) {
	return nil, c.s.Fill(body.Key, Shape{Type: body.Type, Count: body.Count, Size: body.Size})
}

func (c *controls) reset() error {
	c.mu.Lock()
	clear(c.holds)
	c.mu.Unlock()
	return c.s.reset()
}
