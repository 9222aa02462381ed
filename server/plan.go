package server

import (
	"fmt"

	"github.com/fakestash/fakestash/limits"
)

// Plan returns a copy of the limits in force.
func (s *Server) Plan() limits.Plan { return *core(s).service.Plan() }

// SetPlan changes the limits from the next command on. Data that is over a new
// limit stays, and keys that no longer fit in memory move to disk.
func (s *Server) SetPlan(plan limits.Plan) {
	s.test().Helper()
	s.check(s.setPlan(plan))
}

func (s *Server) setPlan(plan limits.Plan) error {
	if err := plan.Validate(); err != nil {
		return err
	}
	return core(s).service.SetPlan(plan)
}

// Usage returns the month's billed commands and traffic, and the size of the
// data. Its Cost method prices them.
func (s *Server) Usage() limits.Usage { return core(s).service.Usage() }

// SetUsage sets the month's billed commands and traffic, so that a test can
// start at the edge of a quota. It ignores Storage, which follows the data.
func (s *Server) SetUsage(usage limits.Usage) {
	s.test().Helper()
	s.check(s.setUsage(usage))
}

func (s *Server) setUsage(usage limits.Usage) error {
	const most = 1 << 62 // so that counting on cannot overflow
	if min(usage.Commands, usage.Bandwidth) < 0 || max(usage.Commands, usage.Bandwidth) > most {
		return fmt.Errorf("usage of %d commands and %d bytes: each must be from 0 to 2^62", usage.Commands, usage.Bandwidth)
	}
	core(s).service.SetUsage(usage)
	return s.stillOpen()
}
