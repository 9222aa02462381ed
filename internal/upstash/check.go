// Package upstash applies a plan as Upstash does: the checks with their error texts,
// and the latency model. It knows no protocol and never reads the clock.
package upstash

import (
	"fmt"

	"github.com/fakestash/fakestash/limits"
)

// Error is a refusal by a limit. Its text is the one that Upstash sends.
type Error struct {
	Limit  limits.Limit
	Max    int64 // the limit's value
	Actual int64 // the figure that was compared with it
	Text   string
}

func (e *Error) Error() string { return e.Text }

const fixedPlanText = "ERR This database has reached current Fixed plan limits. " +
	"Please upgrade manually or enable auto upgrade on Upstash Console"

func see(page string) string {
	return ". See https://upstash.com/docs/redis/troubleshooting/" + page + " for details"
}

func over(actual, limit int64) bool { return limit > 0 && actual > limit }

func reached(actual, limit int64) bool { return limit > 0 && actual >= limit }

func tooBig(limit limits.Limit, what string, most, actual int64, tail string) error {
	text := fmt.Sprintf("ERR max %s size exceeded. Limit: %d bytes, Actual: %d bytes%s", what, most, actual, tail)
	return &Error{limit, most, actual, text}
}

// CheckRequest checks a command, measured as the sum of its arguments, or a
// reply, measured as RESP2.
func CheckRequest(p *limits.Plan, size int64) error {
	if !over(size, p.RequestSize) {
		return nil
	}
	return tooBig(limits.RequestSize, "request", p.RequestSize, size, see("max_request_size_exceeded"))
}

// CheckRecord checks the bare bytes of one key's value.
func CheckRecord(p *limits.Plan, size int64) error {
	if !over(size, p.RecordSize) {
		return nil
	}
	return tooBig(limits.RecordSize, "single record", p.RecordSize, size, see("max_record_size_exceeded"))
}

// CheckKey checks the length of a key's name.
func CheckKey(p *limits.Plan, size int64) error {
	if !over(size, p.KeySize) {
		return nil
	}
	return tooBig(limits.KeySize, "key", p.KeySize, size, "")
}

// CheckData checks the size of the database before a write that may grow it.
// The write that crosses the limit lands, and the next one is refused.
func CheckData(p *limits.Plan, size int64) error {
	if !over(size, p.DataSize) {
		return nil
	}
	if p.Fixed {
		return &Error{limits.DataSize, p.DataSize, size, fixedPlanText}
	}
	text := fmt.Sprintf("ERR DB capacity quota exceeded. Threshold: %d bytes, Usage: %d bytes", p.DataSize, size)
	return &Error{limits.DataSize, p.DataSize, size, text + see("db_capacity_quota_exceeded")}
}

// CheckMonth checks the month's billed commands and traffic before one more command.
func CheckMonth(p *limits.Plan, commands, bandwidth int64) error {
	if reached(commands, p.MonthlyCommands) {
		text := fmt.Sprintf("ERR max requests limit exceeded. Limit: %d, Usage: %d", p.MonthlyCommands, commands)
		return &Error{limits.MonthlyCommands, p.MonthlyCommands, commands, text + see("max_requests_limit")}
	}
	if reached(bandwidth, p.Bandwidth) {
		return &Error{limits.Bandwidth, p.Bandwidth, bandwidth, fixedPlanText}
	}
	return nil
}

// CheckConnections checks the number of open connections, the new one included.
func CheckConnections(p *limits.Plan, open int64) error {
	if !over(open, p.Connections) {
		return nil
	}
	return &Error{limits.Connections, p.Connections, open, "ERR max concurrent connections exceeded"}
}

// CheckPending checks an XREADGROUP that asks for more entries for a consumer
// that already has some pending.
func CheckPending(p *limits.Plan, pending, requested int64, key, group, consumer string) error {
	total := pending + min(requested, p.PendingEntries)
	if !reached(total, p.PendingEntries) {
		return nil
	}
	text := fmt.Sprintf("ERR XReadGroup is cancelled. Pending Entries List limit per consumer is about to be reached. "+
		"Limit: %d, Current PEL size: %d, Requested Read: %d, Key: %s, Group: %s, Consumer: %s.",
		p.PendingEntries, pending, requested, key, group, consumer)
	return &Error{limits.PendingEntries, p.PendingEntries, total, text}
}

// CheckKeysTotal checks the number of keys in the database before KEYS.
func CheckKeysTotal(p *limits.Plan, keys int64) error {
	if !reached(keys, p.KeysTotal) {
		return nil
	}
	return &Error{limits.KeysTotal, p.KeysTotal, keys,
		"ERR KEYS command is disabled because total number of keys is too large, please use SCAN"}
}

// CheckKeysMatches checks the number of keys that KEYS matched.
func CheckKeysMatches(p *limits.Plan, matches int64) error {
	if !over(matches, p.KeysMatches) {
		return nil
	}
	return &Error{limits.KeysMatches, p.KeysMatches, matches, "ERR too many keys to fetch, please use SCAN"}
}

// ScriptTimeout returns the error of a script that used up ScriptTime.
func ScriptTimeout(p *limits.Plan) error {
	return &Error{limits.ScriptTime, int64(p.ScriptTime), int64(p.ScriptTime), "ERR Error running script: execution timed out"}
}

// CheckSelect refuses every database but the first, on all plans.
func CheckSelect(db int64) error {
	if db == 0 {
		return nil
	}
	return fmt.Errorf("ERR Only 0th database is supported! Selected DB: %d", db)
}

// TrimSlack returns how many entries a stream may hold beyond the threshold of
// `MAXLEN ~` before it is trimmed down to that threshold.
func TrimSlack(threshold int64) int64 { return max(100, threshold/2) }

// CheckIndexes checks the number of search indexes, the new one included.
func CheckIndexes(p *limits.Plan, count int64) error {
	if !over(count, p.Indexes) {
		return nil
	}
	return &Error{limits.Indexes, p.Indexes, count, fmt.Sprintf("ERR Exceeded max index count of %d", p.Indexes)}
}

// CheckDocuments checks the number of documents that a write would leave in a search index.
func CheckDocuments(p *limits.Plan, count int64) error {
	if !over(count, p.IndexDocuments) {
		return nil
	}
	return &Error{limits.IndexDocuments, p.IndexDocuments, count, fmt.Sprintf("ERR Exceeded max document count of %d", p.IndexDocuments)}
}
