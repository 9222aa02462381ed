package command

import (
	"slices"

	"github.com/fakestash/fakestash/server/internal/pubsub"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/glob"
)

// A command that changes subscriptions writes no reply: its confirmations join
// the client's queue, in order with the messages around them.
const changesSubscriptions = Subscribed | NoScript | NoREST

var pubSubCommands = []row{
	{"PSUBSCRIBE", -2, changesSubscriptions, nil, subscribe(pubsub.Patterns)},
	{"PUBLISH", 3, Fast, nil, publish},
	{"PUBSUB CHANNELS", -2, 0, nil, pubsubChannels},
	{"PUBSUB NUMPAT", 2, 0, nil, pubsubNumPat},
	{"PUBSUB NUMSUB", -2, 0, nil, pubsubNumSub},
	{"PUNSUBSCRIBE", -1, changesSubscriptions, nil, unsubscribe(pubsub.Patterns)},
	{"SUBSCRIBE", -2, changesSubscriptions, nil, subscribe(pubsub.Channels)},
	{"UNSUBSCRIBE", -1, changesSubscriptions, nil, unsubscribe(pubsub.Channels)},
}

// SUBSCRIBE channel [channel ...], and PSUBSCRIBE
func subscribe(scope pubsub.Scope) func(*Call) error {
	return func(c *Call) error {
		return c.Hub.Subscribe(&c.Client.Subscriber, c.Client.User.Load(), scope, c.wordsFrom(1))
	}
}

// UNSUBSCRIBE [channel ...], and PUNSUBSCRIBE
func unsubscribe(scope pubsub.Scope) func(*Call) error {
	return func(c *Call) error {
		c.Hub.Unsubscribe(&c.Client.Subscriber, scope, c.wordsFrom(1))
		return nil
	}
}

// PUBLISH channel message
func publish(c *Call) error {
	if err := c.Client.User.Load().MayUseChannel(dense.View(c.Args[1])); err != nil {
		return err
	}
	matched := c.Hub.Publish(c.Args[1], c.Args[2])
	c.workOn(matched+c.Hub.PatternCount(), elementTime)
	c.Out.Count(matched)
	return c.errIfClosing()
}

// PUBSUB CHANNELS [pattern]
func pubsubChannels(c *Call) error {
	if len(c.Args) > 3 {
		return c.errSubcommandSyntax()
	}
	text := "*"
	if len(c.Args) == 3 {
		text = dense.View(c.Args[2])
	}
	pattern, err := glob.Compile(text)
	if err != nil {
		return err
	}
	channels := c.Hub.Active()
	c.workOn(len(channels), elementTime)
	c.Out.Strings(slices.DeleteFunc(channels, func(name string) bool { return !pattern.Match(name) }))
	return nil
}

// PUBSUB NUMSUB [channel ...]
func pubsubNumSub(c *Call) error {
	c.Out.Array(2 * len(c.Args[2:]))
	for _, channel := range c.Args[2:] {
		c.Out.Bulk(channel)
		c.Out.Count(c.Hub.Subscribers(dense.View(channel)))
	}
	return nil
}

// PUBSUB NUMPAT
func pubsubNumPat(c *Call) error {
	c.Out.Count(c.Hub.PatternCount())
	return nil
}
