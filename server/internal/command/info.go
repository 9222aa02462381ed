package command

import (
	"fmt"
	"strings"
)

// The versions of Upstash whose behaviour we follow.
const (
	upstashVersion = "1.19.4"
	redisVersion   = "8.4.0"
)

var infoSections = []struct {
	name  string
	write func(*Call, *infoText)
}{
	{"Server", infoServer},
	{"Clients", infoClients},
	{"Memory", infoMemory},
	{"Persistence", infoPersistence},
	{"Stats", infoStats},
	{"Keyspace", infoKeyspace},
	{"Cluster", infoCluster},
}

// INFO [section]
func serverInfo(c *Call) error {
	if len(c.Args) > 2 {
		return errSyntax
	}
	want := "all"
	if len(c.Args) == 2 {
		want = strings.ToLower(clip(c.Args[1]))
	}
	var text infoText
	for _, section := range infoSections {
		if want == "all" || want == "default" || strings.EqualFold(want, section.name) {
			text.heading(section.name)
			section.write(c, &text)
		}
	}
	if text.Len() == 0 {
		name := strings.Join(strings.Fields(want), " ") // a line break would start a field
		initial := min(len(name), 1)
		text.heading(strings.ToUpper(name[:initial]) + name[initial:])
	}
	c.Out.String(text.String())
	return nil
}

type infoText struct{ strings.Builder }

func (t *infoText) heading(name string) {
	if t.Len() > 0 {
		t.WriteString("\r\n")
	}
	t.WriteString("# " + name + "\r\n")
}

func (t *infoText) field(name, value string) { t.WriteString(name + ":" + value + "\r\n") }

func (t *infoText) number(name string, n int64) { t.field(name, fmt.Sprint(n)) }

// size writes a number of bytes twice, the second time like 64.000MB.
func (t *infoText) size(name string, bytes int64) {
	t.number(name, bytes)
	human := fmt.Sprintf("%dB", bytes)
	scaled := float64(bytes)
	for _, unit := range "KMGT" {
		scaled /= 1024
		if scaled >= 1 {
			human = fmt.Sprintf("%.3f%cB", scaled, unit)
		}
	}
	t.field(name+"_human", human)
}

func infoServer(_ *Call, t *infoText) {
	t.field("upstash_version", upstashVersion)
	t.field("redis_version", redisVersion)
	t.field("redis_git_sha1", "00000000")
	t.field("redis_build_id", "fakestash")
	t.field("redis_mode", "standalone")
}

func infoClients(c *Call, t *infoText) {
	t.number("connected_clients", c.Server.Stats(c.Now).Clients)
	t.number("maxclients", c.Plan.Connections)
}

func infoMemory(c *Call, t *infoText) {
	t.size("used_memory", c.Keys.Memory())
	t.size("maxmemory", c.Plan.Memory)
	policy := "noeviction"
	if c.Server.Stats(c.Now).Eviction {
		policy = "optimistic-volatile"
	}
	t.field("maxmemory_policy", policy)
}

func infoPersistence(c *Call, t *infoText) {
	t.number("total_keys", c.Keys.Len(c.Now))
	t.size("total_data_size", c.Keys.DataSize())
	t.size("max_data_size", c.Plan.DataSize)
}

func infoStats(c *Call, t *infoText) {
	s := c.Server.Stats(c.Now)
	t.number("total_connections_received", s.Connections)
	t.number("total_commands_processed", s.Commands)
	t.number("instantaneous_ops_per_sec", s.OpsPerSecond)
	t.number("max_ops_per_sec", c.Plan.CommandsPerSecond)
	t.number("evicted_clients", s.DroppedClients)
	t.number("expired_keys", s.ExpiredKeys)
	t.number("evicted_keys", s.EvictedKeys)
	t.number("keyspace_hits", s.Hits)
	t.number("keyspace_misses", s.Misses)
	t.number("total_reads_processed", s.Reads)
	t.number("total_writes_processed", s.Writes)
}

func infoKeyspace(c *Call, t *infoText) {
	if keys := c.Keys.Len(c.Now); keys > 0 {
		volatile, meanTTL := c.Keys.Volatile(c.Now)
		t.field("db0", fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d", keys, volatile, meanTTL))
	}
}

func infoCluster(_ *Call, t *infoText) {
	t.number("cluster_enabled", 0)
	t.field("local_member", "fakestash")
	t.field("primary_member", "fakestash")
}
