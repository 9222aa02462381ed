// Package advice turns what happened on a server into findings: the things that
// will be slow, or fail, on Upstash.
//
// A check that finds nothing takes no mutex and allocates nothing. What the checks
// do find is folded into groups as it arrives, so memory is bounded, and is put
// into words only when a report is asked for.
package advice
