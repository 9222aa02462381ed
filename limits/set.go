package limits

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Limit names one limit of a [Plan], as [Plan.Set] and `--limit` spell it.
type Limit string

// The limits, one for each numeric field of [Plan].
const (
	RequestSize       Limit = "request-size"
	RecordSize        Limit = "record-size"
	KeySize           Limit = "key-size"
	DataSize          Limit = "data-size"
	Memory            Limit = "memory"
	MonthlyCommands   Limit = "monthly-commands"
	Bandwidth         Limit = "bandwidth"
	CommandsPerSecond Limit = "commands-per-second"
	Connections       Limit = "connections"
	PendingEntries    Limit = "pending-entries"
	StreamCount       Limit = "stream-count"
	KeysMatches       Limit = "keys-matches"
	KeysTotal         Limit = "keys-total"
	ScanCount         Limit = "scan-count"
	ScriptTime        Limit = "script-time"
	Indexes           Limit = "indexes"
	IndexDocuments    Limit = "index-documents"
	IndexLag          Limit = "index-lag"
)

type field struct {
	limit Limit
	value *int64
	parse func(string) (int64, error)
}

func (p *Plan) fields() []field {
	return []field{
		{RequestSize, &p.RequestSize, parseSize},
		{RecordSize, &p.RecordSize, parseSize},
		{KeySize, &p.KeySize, parseSize},
		{DataSize, &p.DataSize, parseSize},
		{Memory, &p.Memory, parseSize},
		{MonthlyCommands, &p.MonthlyCommands, parseCount},
		{Bandwidth, &p.Bandwidth, parseSize},
		{CommandsPerSecond, &p.CommandsPerSecond, parseCount},
		{Connections, &p.Connections, parseCount},
		{PendingEntries, &p.PendingEntries, parseCount},
		{StreamCount, &p.StreamCount, parseCount},
		{KeysMatches, &p.KeysMatches, parseCount},
		{KeysTotal, &p.KeysTotal, parseCount},
		{ScanCount, &p.ScanCount, parseCount},
		{ScriptTime, (*int64)(&p.ScriptTime), parseDuration},
		{Indexes, &p.Indexes, parseCount},
		{IndexDocuments, &p.IndexDocuments, parseCount},
		{IndexLag, (*int64)(&p.IndexLag), parseDuration},
	}
}

// Set changes one limit from text, as in Set("request-size", "1KiB"). Sizes are
// binary, as on Upstash, so "64mb" and "64MiB" are the same. "0" turns a limit off.
func (p *Plan) Set(name, value string) error {
	var names []string
	for _, f := range p.fields() {
		if fold(string(f.limit)) != fold(name) {
			names = append(names, string(f.limit))
			continue
		}
		n, err := f.parse(strings.ToLower(strings.TrimSpace(value)))
		if err != nil {
			return fmt.Errorf("limit %s: %w", f.limit, err)
		}
		*f.value = n
		return nil
	}
	return fmt.Errorf("unknown limit %q: choose one of %s", name, strings.Join(names, ", "))
}

// Validate reports a limit that is negative.
func (p *Plan) Validate() error {
	for _, f := range p.fields() {
		if *f.value < 0 {
			return fmt.Errorf("limit %s is negative: use 0 to turn it off", f.limit)
		}
	}
	return nil
}

var sizeUnit = regexp.MustCompile(`([kmgt])b?$`)

func parseSize(s string) (int64, error) {
	n, err := humanize.ParseBytes(sizeUnit.ReplaceAllString(s, "${1}ib"))
	if err != nil || n > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size such as 512, 1KiB or 64mb", s)
	}
	return int64(n), nil
}

func parseCount(s string) (int64, error) {
	n, err := strconv.ParseUint(strings.NewReplacer(",", "", "_", "").Replace(s), 10, 63)
	if err != nil {
		return 0, fmt.Errorf("%q is not a count such as 1000", s)
	}
	return int64(n), nil
}

func parseDuration(s string) (int64, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a time such as 250ms", s)
	}
	return int64(d), nil
}
