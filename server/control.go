package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fakestash/fakestash/limits"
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

func shows[State any](state func() State) control.Endpoint {
	return control.Takes(func(control.Call, control.None) (any, error) { return state(), nil })
}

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
		defer earlier.Release() // so that one release is enough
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

// instant is a time in both of the forms that set-time takes.
type instant struct {
	MS   *float64 `json:"ms,omitempty"`
	Time *string  `json:"time,omitempty"`
}

func (c *controls) now() instant {
	now := c.s.Now().UTC()
	return instant{new(float64(now.UnixMilli())), new(now.Format(time.RFC3339Nano))}
}

func (c *controls) fastForward(_ control.Call, body struct {
	MS control.Millis `json:"ms"`
}) (any, error) {
	d, err := body.MS.Duration("ms")
	if err == nil {
		err = core(c.s).db.FastForward(d)
	}
	return c.now(), err
}

func (c *controls) setTime(_ control.Call, body instant) (any, error) {
	t, err := body.parse()
	if err == nil {
		err = core(c.s).db.SetTime(t)
	}
	return c.now(), err
}

// parse takes both forms at once if they agree, so that an answer can be sent back.
func (i instant) parse() (time.Time, error) {
	if i.Time == nil {
		if i.MS == nil {
			return time.Time{}, errors.New(`the JSON body needs the field "ms" or "time"`)
		}
		if math.Abs(*i.MS) >= 1<<63 {
			return time.Time{}, fmt.Errorf(`the field "ms" is %v, which is no time in Unix milliseconds`, *i.MS)
		}
		return time.UnixMilli(int64(*i.MS)), nil
	}
	t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(strings.TrimSpace(*i.Time)), " ", "T", 1))
	switch {
	case err != nil:
		return t, fmt.Errorf(`the field "time" is %.64q: give a date, time and zone, such as 2030-01-31T12:00:00Z`, *i.Time)
	case i.MS != nil && math.Floor(*i.MS) != float64(t.UnixMilli()):
		return t, errors.New(`the fields "ms" and "time" disagree: give one`)
	}
	return t, nil
}

func (c *controls) reset() error {
	c.mu.Lock()
	clear(c.holds)
	c.mu.Unlock()
	return c.s.reset()
}

func (c *controls) setPlan(_ control.Call, body struct {
	Name string `json:"name"`
}) (any, error) {
	return c.changePlan(func(plan *limits.Plan) (err error) {
		*plan, err = limits.ParsePlan(body.Name)
		return err
	})
}

// setLimits takes each value as `--limit` does, from a JSON string or number.
func (c *controls) setLimits(_ control.Call, body map[string]json.RawMessage) (any, error) {
	if len(body) == 0 {
		return nil, errors.New(`the JSON body names no limit: send, for example, {"request-size":"1KiB"}`)
	}
	return c.changePlan(func(plan *limits.Plan) error {
		for _, name := range slices.Sorted(maps.Keys(body)) {
			if err := plan.Set(name, strings.Trim(string(body[name]), `"`)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *controls) changePlan(change func(*limits.Plan) error) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	plan := c.s.Plan()
	if err := change(&plan); err != nil {
		return nil, err
	}
	return plan, c.s.setPlan(plan)
}

type bill struct {
	limits.Usage
	Cost limits.Cost `json:"cost"`
}

func (c *controls) usage() bill {
	usage := c.s.Usage()
	return bill{usage, usage.Cost()}
}

func (c *controls) setUsage(_ control.Call, body struct {
	Commands  *int64 `json:"commands,omitempty"`
	Bandwidth *int64 `json:"bandwidth,omitempty"`
}) (any, error) {
	if body.Commands == nil && body.Bandwidth == nil {
		return nil, errors.New(`the JSON body needs the field "commands" or "bandwidth"`)
	}
	now := c.s.Usage()
	err := c.s.setUsage(limits.Usage{Commands: *cmp.Or(body.Commands, &now.Commands), Bandwidth: *cmp.Or(body.Bandwidth, &now.Bandwidth)})
	return c.usage(), err
}
