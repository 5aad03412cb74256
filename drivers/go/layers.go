package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"os"
	"time"
)

type layerKey struct{}

// withLayer adds a timeout to a context, unless limit is zero, and remembers whose deadline is the earliest.
func withLayer(parent context.Context, layer string, limit time.Duration) (context.Context, context.CancelFunc) {
	deadline := time.Now().Add(limit)
	if outer, bounded := parent.Deadline(); limit == 0 || (bounded && !outer.After(deadline)) {
		return parent, func() {}
	}
	return context.WithDeadline(context.WithValue(parent, layerKey{}, layer), deadline)
}

// expiredLayer goes by the clock, as a socket's copy of the deadline can trip before the context's own timer.
func expiredLayer(ctx context.Context) string {
	if deadline, bounded := ctx.Deadline(); bounded && !time.Now().Before(deadline) {
		return ctx.Value(layerKey{}).(string)
	}
	return ""
}

// isDeadline is false for the kernel's ETIMEDOUT, unlike net.Error's Timeout.
func isDeadline(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
}

// describe reports the error, if any, of an operation that ran under ctx and last used that link.
func (p *configuration) describe(ctx context.Context, err error, used link) *failure {
	if err == nil {
		return nil
	}
	var connecting *connectError
	if errors.As(err, &connecting) {
		used = connecting.link
	}
	problem := &failure{Message: err.Error(), Connecting: connecting != nil}
	problem.Code, problem.SQLState = p.backend.codes(err)
	if cause := p.backend.hiddenCause(err, used); cause != nil {
		problem.Message += " (" + cause.Error() + ")"
		err = cause
	}
	problem.Layer = p.layerOf(ctx, err, connecting)
	return problem
}

func (p *configuration) layerOf(ctx context.Context, err error, connecting *connectError) string {
	var network *net.OpError
	if p.backend.hasSocketTimeouts() && errors.As(err, &network) && isDeadline(network) &&
		(network.Op == "read" || network.Op == "write") {
		return "socket"
	}
	// The last three are what is left to see when database/sql or pgx reacted to the deadline first. lib/pq only sends a cancel.
	_, state := p.backend.codes(err)
	if layer := expiredLayer(ctx); layer != "" && (isDeadline(err) || errors.Is(err, context.Canceled) || state == "57014" ||
		errors.Is(err, sql.ErrTxDone) || errors.Is(err, driver.ErrBadConn)) {
		return layer
	}
	if !isDeadline(err) {
		return ""
	}
	limit := p.timeouts["connect"]
	usedUp := connecting != nil && limit != 0 && connecting.took >= limit
	var lookup *net.DNSError
	switch inLookup := errors.As(err, &lookup); {
	case inLookup && !(usedUp && p.backend.connectTimeoutCoversLookup()):
		// The resolver's own patience ran out.
		return ""
	case usedUp:
		return "connect"
	}
	return "unknown"
}
