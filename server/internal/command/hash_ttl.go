package command

import (
	"cmp"
	"slices"

	"github.com/fakestash/fakestash/server/internal/event"
	"github.com/fakestash/fakestash/store/hash"
)

// This file holds the commands that give hash fields deadlines, and HGETDEL.

// What the commands answer for each field.
const (
	fieldMissing   = -2
	fieldPermanent = -1
	fieldRefused   = 0 // by NX, XX, GT or LT
	fieldChanged   = 1
	fieldDeleted   = 2
)

// eachField answers with an array that has one element for each field. change
// writes it, and returns the event of what it changed, if anything. All the
// changes of one command have the same event.
func (c *Call) eachField(h *hash.Hash, fields [][]byte, change func(field []byte) (why event.Event)) {
	c.Out.Array(len(fields))
	var why event.Event
	for _, field := range fields {
		why = cmp.Or(change(field), why)
	}
	if why != nil {
		c.save(c.Args[1], h, why)
	}
}

// expireField gives an existing field a deadline, or deletes it if that has passed.
func (c *Call) expireField(h *hash.Hash, field []byte, at int64) (result int64, why event.Event) {
	if at <= c.Now {
		h.Delete(field)
		return fieldDeleted, event.HDel
	}
	h.SetDeadline(field, at)
	return fieldChanged, event.HExpire
}

// persistField takes a field's deadline away.
func persistField(h *hash.Hash, field []byte) (result int64, why event.Event) {
	switch {
	case !h.Has(field):
		return fieldMissing, nil
	case h.Deadline(field) == 0:
		return fieldPermanent, nil
	}
	h.SetDeadline(field, 0)
	return fieldChanged, event.HPersist
}

// HEXPIRE | HPEXPIRE | HEXPIREAT | HPEXPIREAT key time [NX|XX|GT|LT] FIELDS numfields field [field ...]
func hexpire(form timeForm) func(*Call) error {
	return func(c *Call) error {
		h, err := open[hash.Hash](c, c.Args[1])
		if err != nil {
			return err
		}
		p := c.parse(2)
		form := form // a copy, since all calls share the outer one
		if h.Len() == 0 && form == atSeconds {
			form = atMillis // on a missing key, Upstash lets a time in milliseconds pass
		}
		at := c.fieldDeadline(&p, form)
		condition, fields := p.conditionalFields()
		if p.err != nil {
			return p.err
		}
		c.eachField(h, fields, func(field []byte) (why event.Event) {
			var result int64 = fieldRefused
			if old := h.Deadline(field); old == 0 && !h.Has(field) {
				result = fieldMissing
			} else if condition.allows(old, at) {
				result, why = c.expireField(h, field, at)
			}
			c.Out.Int(result)
			return why
		})
		return nil
	}
}

// HTTL | HPTTL | HEXPIRETIME | HPEXPIRETIME key FIELDS numfields field [field ...]
func httl(form timeForm) func(*Call) error {
	return func(c *Call) error {
		h, fields, err := c.openFields()
		if err != nil {
			return err
		}
		c.Out.Array(len(fields))
		for _, field := range fields {
			switch at := h.Deadline(field); {
			case !h.Has(field):
				c.Out.Int(fieldMissing)
			case at == 0:
				c.Out.Int(fieldPermanent)
			case form.absolute:
				c.Out.Int((at - c.epoch()) / form.unit) // Upstash rounds down, where Redis rounds up
			default:
				c.Out.Int((at - c.Now + form.unit - 1) / form.unit)
			}
		}
		return nil
	}
}

// HPERSIST key FIELDS numfields field [field ...]
func hpersist(c *Call) error {
	h, fields, err := c.openFields()
	if err != nil {
		return err
	}
	c.eachField(h, fields, func(field []byte) event.Event {
		result, why := persistField(h, field)
		c.Out.Int(result)
		return why
	})
	return nil
}

// HGETDEL key FIELDS numfields field [field ...]
func hgetdel(c *Call) error {
	h, fields, err := c.openFields()
	if err != nil {
		return err
	}
	c.eachField(h, fields, func(field []byte) event.Event {
		c.Out.StringOrNull(h.Get(field))
		deleted := h.Delete(field)
		if deleted {
			return event.HDel
		}
		return nil
	})
	return nil
}

// HGETEX key [EX|PX|EXAT|PXAT time | PERSIST] FIELDS numfields field [field ...]
func hgetex(c *Call) error {
	h, err := open[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	o, err := c.parseFieldOptions(false)
	if err != nil {
		return err
	}
	c.eachField(h, o.fields, func(field []byte) (why event.Event) {
		value, ok := h.Get(field)
		c.Out.StringOrNull(value, ok)
		if ok && o.timed {
			_, why = c.expireField(h, field, o.at)
		} else if o.keepOrPersist {
			_, why = persistField(h, field)
		}
		return why
	})
	return nil
}

// HSETEX key [FNX|FXX] [EX|PX|EXAT|PXAT time | KEEPTTL] FIELDS numfields field value [field value ...]
func hsetex(c *Call) error {
	o, err := c.parseFieldOptions(true)
	if err != nil {
		return err
	}
	h, err := open[hash.Hash](c, c.Args[1])
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(o.fields, 2) {
		exists := h.Has(pair[0])
		if exists && o.fnx || !exists && o.fxx {
			c.Out.Flag(false)
			return nil
		}
	}
	c.setFieldsWithTTL(h, o)
	c.Out.Flag(true)
	return nil
}

func (c *Call) setFieldsWithTTL(h *hash.Hash, o fieldOptions) {
	for pair := range slices.Chunk(o.fields, 2) {
		if o.keepOrPersist {
			h.Update(pair[0], pair[1])
		} else {
			h.Set(pair[0], pair[1])
		}
	}
	c.save(c.Args[1], h, event.HSet)
	if o.timed {
		var why event.Event
		for pair := range slices.Chunk(o.fields, 2) {
			_, why = c.expireField(h, pair[0], o.at)
		}
		c.save(c.Args[1], h, why)
	}
}
