package server

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/fakestash/fakestash/server/internal/control"
	"github.com/fakestash/fakestash/server/internal/engine"
)

// faultBody is a fault's rule as the control API spells it. It has one of the last four fields.
type faultBody struct {
	Command string `json:"command"`
	Key     string `json:"key,omitempty"`
	Times   *int   `json:"times,omitempty"`

	Error   *string         `json:"error,omitempty"`
	DelayMS *control.Millis `json:"delayMs,omitempty"`
	Drop    *string         `json:"drop,omitempty"`
	Status  *int            `json:"status,omitempty"`
}

func (b faultBody) rule() (rule engine.FaultRule, err error) {
	rule = engine.FaultRule{Command: b.Command, Key: b.Key, Times: engine.Always}
	if b.Times != nil {
		rule.Times = *b.Times
	}
	var effects []engine.Effect
	if b.Error != nil {
		effects, rule.Error = append(effects, engine.Fail), *b.Error
	}
	if b.Status != nil {
		effects, rule.Status = append(effects, engine.HTTPStatus), *b.Status
	}
	if b.DelayMS != nil {
		effects = append(effects, engine.Delay)
		rule.Delay, err = b.DelayMS.Duration("delayMs")
	}
	switch {
	case b.Drop == nil:
	case strings.EqualFold(*b.Drop, "before"):
		effects = append(effects, engine.DropBefore)
	case strings.EqualFold(*b.Drop, "after"):
		effects = append(effects, engine.DropAfter)
	default:
		return rule, fmt.Errorf(`the field "drop" is %.64q: it must be "before" or "after"`, *b.Drop)
	}
	if len(effects) != 1 {
		return rule, errors.New(`a fault needs exactly one of the fields "error", "delayMs", "drop" and "status"`)
	}
	rule.Effect = effects[0]
	return rule, err
}

type faultState struct {
	ID int `json:"id"`
	faultBody
	Hits int `json:"hits"`
}

func stateOf(f *engine.Fault) faultState {
	b := faultBody{Command: f.Command, Key: f.Key}
	if f.Times != engine.Always {
		b.Times = &f.Times
	}
	switch f.Effect {
	case engine.Fail:
		b.Error = &f.Error
	case engine.Delay:
		b.DelayMS = new(control.Millis(f.Delay) / control.Millis(time.Millisecond))
	case engine.DropBefore:
		b.Drop = new("before")
	case engine.DropAfter:
		b.Drop = new("after")
	case engine.HTTPStatus:
		b.Status = &f.Status
	}
	return faultState{f.ID, b, f.Hits()}
}

func (c *controls) addFault(_ control.Call, body faultBody) (any, error) {
	rule, err := body.rule()
	if err != nil {
		return nil, err
	}
	f, err := c.s.engine.Faults.Add(rule)
	if err != nil {
		return nil, err
	}
	return stateOf(f), nil
}

func (c *controls) faults() []faultState {
	states := []faultState{}
	for _, f := range c.s.engine.Faults.All() {
		states = append(states, stateOf(f))
	}
	return states
}

func (c *controls) removeFaults() error {
	for _, f := range c.s.engine.Faults.All() {
		c.s.engine.Faults.Remove(f)
	}
	return nil
}

func (c *controls) showFault(call control.Call, _ control.None) (any, error) {
	return c.withFault(call.ID, func(*engine.Fault) {})
}

func (c *controls) removeFault(call control.Call, _ control.None) (any, error) {
	return c.withFault(call.ID, c.s.engine.Faults.Remove)
}

// withFault acts on a fault, and answers with its state.
func (c *controls) withFault(id string, act func(*engine.Fault)) (any, error) {
	for _, f := range c.s.engine.Faults.All() {
		if strconv.Itoa(f.ID) == id {
			act(f)
			return stateOf(f), nil
		}
	}
	return nil, control.Errorf(http.StatusNotFound, "there is no fault with the id %.64q", id)
}
