package main

import (
	"os"
	"sync"
)

// application hands requests to workers, and knows which calls are in flight for the sake of shutdown.
// Only the goroutine that reads requests uses it.
type application struct {
	channel  *channel
	executes bool
	pool     *pool
	race     bool
	workers  map[int]*worker
	inFlight map[int]bool
	// drained is closed once a shutdown has begun and no call is in flight.
	drained      chan struct{}
	closeDrained sync.Once
	shuttingDown bool
}

func newApplication(channel *channel, executes bool) *application {
	return &application{
		channel:  channel,
		executes: executes,
		workers:  map[int]*worker{},
		inFlight: map[int]bool{},
		drained:  make(chan struct{}),
	}
}

func (a *application) dispatch(r request) {
	if a.pool == nil && r.Op != "open" && r.Op != "close" {
		a.channel.reply(r.ID, nil, refuse("%s came before the pool was open", r.Op))
		return
	}
	switch r.Op {
	case "open":
		a.open(r)
	case "close":
		go a.closeAndExit(r.ID, nil)
	case "shutdown":
		a.shuttingDown = true
		go a.closeAndExit(r.ID, a.drained)
	case "end_call":
		delete(a.inFlight, r.Worker)
		a.channel.reply(r.ID, nil, nil)
	case "acquire", "query", "begin", "commit", "rollback", "release", "abandon", "execute":
		a.inFlight[r.Worker] = true
		if a.workers[r.Worker] == nil {
			a.workers[r.Worker] = &worker{pool: a.pool, slots: map[int]*loan{}}
		}
		go a.workers[r.Worker].serve(r, a.channel)
	default:
		a.channel.reply(r.ID, nil, refuse("unknown operation %q", r.Op))
	}
	if a.shuttingDown && len(a.inFlight) == 0 {
		a.closeDrained.Do(func() { close(a.drained) })
	}
}

func (a *application) open(r request) {
	if a.executes && r.Pool.Timeouts["acquire"] != 0 {
		a.channel.reply(r.ID, nil, refuse("timeouts.acquire needs this driver to be started with -no-execute"))
		return
	}
	opened, problem := openPool(r.Database, r.Pool)
	if problem != nil {
		a.channel.reply(r.ID, nil, problem)
		return
	}
	a.pool, a.race = opened, r.Pool.Shutdown == "race"
	a.channel.reply(r.ID, fields{"effective": opened.effective(), "warnings": opened.warnings}, nil)
}

// closeAndExit waits for drained, if there is one: before it closes the pool, or after that in a race.
func (a *application) closeAndExit(id int64, drained <-chan struct{}) {
	if drained != nil && !a.race {
		<-drained
	}
	if a.pool != nil {
		// This fails when a goodbye cannot be sent, and the pool is closed all the same.
		_ = a.pool.db.Close()
	}
	if drained != nil {
		<-drained
	}
	a.channel.reply(id, nil, nil)
	os.Exit(0)
}
