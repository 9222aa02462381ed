package server

import (
	"slices"

	"github.com/fakestash/fakestash/limits"
)

// Report is what will be slow or fail on Upstash, judged by all that has happened
// since the server started or was reset, and what the traffic would cost.
type Report struct {
	Plan     string       `json:"plan"`     // the name of the plan in force
	Findings []Finding    `json:"findings"` // the most serious first; never nil
	Omitted  int          `json:"omitted"`  // findings left out to keep the report short
	Usage    limits.Usage `json:"usage"`
	Cost     limits.Cost  `json:"cost"` // of Usage, on Pay as You Go
}

// Finding is one problem, for a group of like keys or for one script. Its
// figures are those of the worst case. Every string is printable UTF-8: control
// characters and invalid bytes are spelled out, and a long name is cut short.
type Finding struct {
	Kind     FindingKind `json:"kind"`
	Severity Severity    `json:"severity"`
	Group    string      `json:"group"`   // what the cases share, such as user:*:cart or a script's SHA1
	Key      string      `json:"key"`     // the worst case's key, if it had one
	Command  string      `json:"command"` // the worst case's command, if it had one
	Count    int64       `json:"count"`   // the cases: keys for a finding about data, else commands
	Figure   int64       `json:"figure"`  // what was measured
	Limit    int64       `json:"limit"`   // the limit that the figure nears or has passed; 0 if there is none
	Unit     string      `json:"unit"`    // of Figure and Limit, such as "bytes"
	Message  string      `json:"message"` // what happened: the key, the figure and the count
	Ahead    string      `json:"ahead"`   // what that leads to on Upstash
	Fix      string      `json:"fix"`     // what to change
}

// Severity is how serious a [Finding] is.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"   // a command failed, or gave a short answer
	SeverityWarning Severity = "warning" // it works, and will be slow or fail as the data grows
)

// FindingKind names the check behind a [Finding].
type FindingKind string

// The kinds of [Finding], the most serious first.
const (
	FindingDiskFailure   FindingKind = "disk-failure"   // fakestash cannot move values to disk
	FindingLimitHit      FindingKind = "limit-hit"      // a limit refused a command or a connection
	FindingCutRange      FindingKind = "cut-range"      // a stream read without COUNT left entries out
	FindingBigReply      FindingKind = "big-reply"      // a read of a collection neared the reply limit
	FindingPending       FindingKind = "pending"        // a consumer's unacknowledged entries neared the limit
	FindingReloadStall   FindingKind = "reload-stall"   // a command waited for a value to come back from disk
	FindingUndeclaredKey FindingKind = "undeclared-key" // a script used a key that is not in its KEYS
	FindingBigCollection FindingKind = "big-collection" // a collection had over 10,000 members
	FindingBigValue      FindingKind = "big-value"      // a value was over 100 KB, or neared a size limit
	FindingUntrimmed     FindingKind = "untrimmed"      // a list or stream only grew
	FindingKeys          FindingKind = "keys"           // a client sent KEYS
	FindingGlobalScript  FindingKind = "global-script"  // a script locked the whole database
)

// Report returns the findings and the usage so far. It also works after Close.
func (s *Server) Report() Report { return s.report(nil) }

func (s *Server) report(ignore []FindingKind) Report {
	found, omitted := s.service.Advice.Findings(s.service.Plan(), s.db.Tier.Failure(), func(kind string) bool { return slices.Contains(ignore, FindingKind(kind)) })
	findings := make([]Finding, len(found))
	for i, f := range found {
		findings[i] = Finding{
			Kind: FindingKind(f.Kind), Severity: SeverityWarning, Group: f.Group, Key: f.Key, Command: f.Command,
			Count: f.Count, Figure: f.Figure, Limit: f.Limit, Unit: f.Unit, Message: f.Message, Ahead: f.Ahead, Fix: f.Fix,
		}
		if f.Failed {
			findings[i].Severity = SeverityError
		}
	}
	usage := s.service.Usage()
	return Report{Plan: s.service.Plan().Name, Findings: findings, Omitted: omitted, Usage: usage, Cost: usage.Cost()}
}

// AssertClean fails the test, and prints the report, if there is any finding but
// those of the kinds to ignore. It returns whether the test passed the check.
func (s *Server) AssertClean(t T, ignore ...FindingKind) bool {
	t.Helper()
	report := s.report(ignore)
	if !report.Clean() {
		t.Errorf("%s", report)
	}
	return report.Clean()
}

// Clean reports whether there are no findings.
func (r Report) Clean() bool { return len(r.Findings) == 0 && r.Omitted == 0 }
