package command

const controlsTransaction = Unqueued | NoScript | NoREST

var transactionCommands = []row{
	{"MULTI", 1, Fast | controlsTransaction, nil, func(c *Call) error { return c.ok(c.Multi.Begin()) }},
	{"EXEC", 1, controlsTransaction, nil, func(c *Call) error { return c.Multi.Exec() }},
	{"DISCARD", 1, Fast | controlsTransaction, nil, func(c *Call) error { return c.ok(c.Multi.Discard()) }},
	{"WATCH", -2, Fast | controlsTransaction, span(1, -1, 1, Watch), watch},
	{"UNWATCH", 1, Fast | NoScript | NoREST, nil, unwatch},
}

// WATCH key [key ...]
func watch(c *Call) error { return c.ok(c.Multi.Watch(c.Args[1:])) }

// UNWATCH
func unwatch(c *Call) error {
	c.Multi.Unwatch()
	return c.ok(nil)
}
