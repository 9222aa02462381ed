package command

const steersTransaction = Unqueued | NoScript | NoREST

var transactionCommands = []row{
	{"MULTI", 1, Fast | steersTransaction, nil, func(c *Call) error { return c.ok(c.Multi.Begin()) }},
	{"EXEC", 1, steersTransaction, nil, func(c *Call) error { return c.Multi.Exec() }},
	{"DISCARD", 1, Fast | steersTransaction, nil, func(c *Call) error { return c.ok(c.Multi.Discard()) }},
	{"WATCH", -2, Fast | steersTransaction, span(1, -1, 1, Watch), watch},
	{"UNWATCH", 1, Fast | NoScript | NoREST, nil, unwatch},
}

// WATCH key [key ...]
func watch(c *Call) error { return c.ok(c.Multi.Watch(c.Args[1:])) }

// UNWATCH
func unwatch(c *Call) error {
	c.Multi.Unwatch()
	return c.ok(nil)
}

// ok answers OK, unless err is an error.
func (c *Call) ok(err error) error {
	if err == nil {
		c.Out.OK()
	}
	return err
}
