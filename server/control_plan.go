package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/control"
)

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
