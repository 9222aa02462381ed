package server

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/fakestash/fakestash/server/internal/control"
	"github.com/fakestash/fakestash/server/internal/session"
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

func (b faultBody) rule() (rule session.FaultRule, err error) {
	rule = session.FaultRule{Command: b.Command, Key: b.Key, Times: session.Always}
	if b.Times != nil {
		rule.Times = *b.Times
	}
	var effects []session.Effect
	if b.Error != nil {
		effects = append(effects, session.Fail)
		rule.Error = *b.Error
	}
	if b.Status != nil {
		effects = append(effects, session.HTTPStatus)
		rule.Status = *b.Status
	}
	if b.DelayMS != nil {
		effects = append(effects, session.Delay)
		rule.Delay, err = b.DelayMS.Duration("delayMs")
	}
	switch {
	case b.Drop == nil:
	case strings.EqualFold(*b.Drop, "before"):
		effects = append(effects, session.DropBefore)
	case strings.EqualFold(*b.Drop, "after"):
		effects = append(effects, session.DropAfter)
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

func stateOf(f *session.Fault) faultState {
	b := faultBody{Command: f.Command, Key: f.Key}
	if f.Times != session.Always {
		b.Times = &f.Times
	}
	switch f.Effect {
	case session.Fail:
		b.Error = &f.Error
	case session.Delay:
		b.DelayMS = new(control.Millis(f.Delay) / control.Millis(time.Millisecond))
	case session.DropBefore:
		b.Drop = new("before")
	case session.DropAfter:
		b.Drop = new("after")
	case session.HTTPStatus:
		b.Status = &f.Status
	}
	return faultState{f.ID, b, f.Hits()}
}

func (c *controls) addFault(_ control.Call, body faultBody) (any, error) {
	rule, err := body.rule()
	if err != nil {
		return nil, err
	}
	f, err := core(c.s).service.Faults.Add(rule)
	if err != nil {
		return nil, err
	}
	return stateOf(f), nil
}

func (c *controls) faults() []faultState {
	states := []faultState{}
	for _, f := range core(c.s).service.Faults.All() {
		states = append(states, stateOf(f))
	}
	return states
}

func (c *controls) removeFaults() error {
	for _, f := range core(c.s).service.Faults.All() {
		core(c.s).service.Faults.Remove(f)
	}
	return nil
}

func (c *controls) showFault(call control.Call, _ control.None) (any, error) {
	return c.withFault(call.ID, func(*session.Fault) {})
}

func (c *controls) removeFault(call control.Call, _ control.None) (any, error) {
	return c.withFault(call.ID, core(c.s).service.Faults.Remove)
}

// withFault acts on a fault, and answers with its state.
func (c *controls) withFault(id string, act func(*session.Fault)) (any, error) {
	for _, f := range core(c.s).service.Faults.All() {
		if strconv.Itoa(f.ID) == id {
			act(f)
			return stateOf(f), nil
		}
	}
	return nil, control.Errorf(http.StatusNotFound, "there is no fault with the id %.64q", id)
}
