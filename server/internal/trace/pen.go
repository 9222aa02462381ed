package trace

// Pool names the lanes that a kind of client shares.
type Pool uint8

// The pools.
const (
	Connections Pool = iota // connections that came when there was no room for another lane of their own
	REST
	GoAPI
	Unlisted // REST requests and calls of the Go API that were under way when the recording began
)

var poolNames = [...]string{Connections: "other clients", REST: "REST", GoAPI: "Go API", Unlisted: "earlier request"}

// Client is who sends commands.
type Client struct {
	ID   int64
	Pool Pool
	Name func() string // of a connection, which may have none. Any goroutine calls it.
}

// Step tells the recorder that a command has entered a state.
type Step struct {
	State    State
	Command  string
	Key      []byte
	Lock     string
	Tag      string
	Modelled bool
	// Ahead and AheadCommand are who keeps it from a lock, once that is known.
	Ahead        int64
	AheadCommand string
}

// Pen writes one client's steps into a recording. One goroutine uses it.
type Pen struct {
	Recorder *Recorder

	client  Client
	own     *lane // nil unless it is a connection for which there was room
	lane    *lane // the lane of the command in progress
	slot    int   // the place in its pool of the shared lane that it had last
	counted bool  // the command in progress has been counted
}

// Run marks that the command has its locks, and runs.
func (p *Pen) Run(command string, key []byte) {
	l := p.take()
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open.State != Running {
		now := p.Recorder.now()
		l.end(now, 0)
		l.begin(now, Running, command, key)
	}
}

// Wait marks that the command is waiting, reloading or blocked. A step that repeats
// the last one can add who is ahead.
func (p *Pen) Wait(step Step) {
	l := p.take()
	if l == nil {
		return
	}
	if l != p.own && p.slot == poolSize-1 {
		// The last lane stays free, or a crowd of waiters would hide those who do not wait.
		p.Pause()
		p.release()
		return
	}
	if step.State == Reloading || step.AheadCommand != "" {
		p.Recorder.enterAndExplain(l, &step)
		return
	}
	p.Recorder.enter(l, &step, nil)
}

// Pause marks that the command lets go of its locks, and will try again.
func (p *Pen) Pause() { p.end(0) }

// Finish marks that the command has run, and is about to let go of its locks.
func (p *Pen) Finish() {
	p.counted = p.lane != nil
	p.end(1)
	p.release()
}

// Done marks the end of a command, which Finish has not seen if it was refused, queued or timed out.
func (p *Pen) Done(command string, key []byte) {
	if !p.counted {
		if p.lane == nil {
			p.Run(command, key)
		}
		p.Finish()
	}
	if !p.counted {
		p.Recorder.omitted.Add(1)
	}
	p.counted = false
}

// Close marks that the client has left, so that its lane may give way to another.
func (p *Pen) Close() {
	if p.own != nil {
		p.Recorder.retire(p.own)
	}
}

func (p *Pen) end(commands int) {
	if l := p.lane; l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.end(p.Recorder.now(), commands)
	}
}

// take returns the lane for the command in progress, or nil if there is no room.
func (p *Pen) take() *lane {
	if p.lane != nil {
		return p.lane
	}
	if p.own == nil && p.client.Pool == Connections {
		p.own = p.Recorder.newLane(p.client)
	}
	p.lane = p.own
	if p.lane == nil {
		p.lane, p.slot = p.Recorder.borrow(p.client, p.slot)
	}
	return p.lane
}

func (p *Pen) release() {
	if p.lane != nil && p.lane != p.own {
		p.lane.taken.Store(false)
	}
	p.lane = nil
}
