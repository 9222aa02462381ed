// Package unsupported has the one error for what Upstash lacks: a command, an
// option, a database, or a command over REST. The report turns it into a finding
// wherever a client meets it, even if the client swallows it.
package unsupported

// Error is Upstash's refusal of something that it lacks.
type Error struct {
	What    string // as the report says it, such as "SORT" or "XCLAIM with IDLE"
	Instead string // what to do instead, in whole sentences; "" leaves that to the report
	Text    string // the error that Upstash sends
}

func (e *Error) Error() string { return e.Text }

// OverREST ends the What of a command that works only on a connection.
const OverREST = " over REST"
