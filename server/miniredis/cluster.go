package miniredis

// CLUSTER describes a cluster whose one node is this server. Upstash has no such command.

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/unsupported"
	"github.com/fakestash/fakestash/store"
)

const (
	slots  = 16384
	nodeID = "0000000000000000000000000000000000000001"
)

var clusterCommands = map[string]*command.Spec{
	"SLOTS":   command.NewExtra("CLUSTER SLOTS", tolerated(clusterSlots)),
	"SHARDS":  command.NewExtra("CLUSTER SHARDS", tolerated(clusterShards)),
	"NODES":   command.NewExtra("CLUSTER NODES", tolerated(clusterNodes)),
	"KEYSLOT": command.NewExtra("CLUSTER KEYSLOT", tolerated(clusterKeySlot)),
}

func (*dialect) Extra(args [][]byte) *command.Spec {
	if len(args) < 2 || !strings.EqualFold(string(args[0]), "CLUSTER") {
		return nil
	}
	return clusterCommands[strings.ToUpper(string(args[1]))]
}

// tolerated tells the report how Upstash would have refused a command.
func tolerated(run func(*command.Call) error) func(*command.Call) error {
	return func(c *command.Call) error {
		_, refusal := command.Lookup(c.Args)
		c.Notes.Tolerated, _ = errors.AsType[*unsupported.Error](refusal)
		return run(c)
	}
}

// node returns the address at which the client has reached the server.
func node(c *command.Call) (host string, port int) {
	host, digits, _ := net.SplitHostPort(c.Client.LocalAddr)
	port, _ = strconv.Atoi(digits)
	return host, port
}

func clusterSlots(c *command.Call) error {
	host, port := node(c)
	write(c, []any{[]any{0, slots - 1, []any{host, port, nodeID}}})
	return nil
}

func clusterShards(c *command.Call) error {
	host, port := node(c)
	master := pairs{"id", nodeID, "ip", host, "endpoint", host, "port", port, "role", "master", "replication-offset", 0, "health", "online"}
	write(c, []any{pairs{"slots", []any{0, slots - 1}, "nodes", []any{master}}})
	return nil
}

func clusterNodes(c *command.Call) error {
	host, port := node(c)
	write(c, fmt.Sprintf("%s %s:%d@%[3]d myself,master - 0 0 1 connected 0-%d\n", nodeID, host, port, slots-1))
	return nil
}

// clusterKeySlot is the CRC-16/XMODEM of the key's hash tag, as the cluster specification has it.
func clusterKeySlot(c *command.Call) error {
	if len(c.Args) != 3 {
		return errors.New("ERR wrong number of arguments for 'cluster|keyslot' command")
	}
	var crc uint16
	for _, b := range store.Tag(c.Args[2]) {
		crc ^= uint16(b) << 8
		for range 8 {
			carry := crc >> 15
			crc = crc<<1 ^ carry*0x1021
		}
	}
	write(c, int(crc%slots))
	return nil
}

// pairs is a map's keys and values, in turn.
type pairs []any

func write(c *command.Call, reply any) {
	var items []any
	switch reply := reply.(type) {
	case int:
		c.Out.Count(reply)
	case string:
		c.Out.String(reply)
	case []any:
		c.Out.Array(len(reply))
		items = reply
	case pairs:
		c.Out.Map(len(reply) / 2)
		items = reply
	}
	for _, item := range items {
		write(c, item)
	}
}
