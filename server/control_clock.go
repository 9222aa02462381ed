package server

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/fakestash/fakestash/server/internal/control"
)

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
