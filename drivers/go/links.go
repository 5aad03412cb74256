package main

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net"
	"net/netip"
	"time"
)

// link is the two ends of a TCP connection. database/sql does not say which connection ran a statement, so the
// types here pass every call on to the real connection and note its link in the caller's context.
type link struct{ local, remote netip.AddrPort }

func linkBetween(local, remote net.Addr) link {
	from, _ := local.(*net.TCPAddr)
	to, _ := remote.(*net.TCPAddr)
	return link{from.AddrPort(), to.AddrPort()}
}

func (l link) addTo(reply fields) {
	if l.local.IsValid() {
		reply["port"], reply["peer"] = l.local.Port(), l.remote.Addr().Unmap().String()
	}
}

type linkKey struct{}

// recordLink gives a context under which each connection that is used is noted in last.
func recordLink(ctx context.Context, last *link) context.Context {
	return context.WithValue(ctx, linkKey{}, last)
}

func noteLink(ctx context.Context, used link) {
	if last, ok := ctx.Value(linkKey{}).(*link); ok {
		*last = used
	}
}

// connectError is a failure to connect. It carries its own evidence, because the pool may connect in the
// background and hand the error to whoever waits.
type connectError struct {
	error
	link link
	took time.Duration
}

func (e *connectError) Unwrap() error { return e.error }

type linkingConnector struct {
	driver.Connector
	backend backend
}

func (c linkingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	var made link
	began := time.Now()
	conn, err := c.Connector.Connect(recordLink(ctx, &made))
	if err != nil {
		noteLink(ctx, made)
		return nil, &connectError{err, made, time.Since(began)}
	}
	made = c.backend.linkOf(conn, made)
	noteLink(ctx, made)
	full, ok := conn.(fullConn)
	if !ok {
		_ = conn.Close()
		return nil, fmt.Errorf("%T is too old for this driver", conn)
	}
	// database/sql discards more connections when it cannot ask IsValid, so that must not appear or vanish.
	if validator, ok := conn.(driver.Validator); ok {
		return &validatingConn{linkingConn{full, made}, validator}, nil
	}
	return &linkingConn{full, made}, nil
}

// fullConn is what database/sql looks for in a connection, and each library has.
type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.Pinger
	driver.QueryerContext
	driver.SessionResetter
}

type linked interface{ currentLink() link }

type linkingConn struct {
	fullConn
	link link
}

type validatingConn struct {
	linkingConn
	driver.Validator
}

func (c *linkingConn) currentLink() link { return c.link }

func (c *linkingConn) ResetSession(ctx context.Context) error {
	noteLink(ctx, c.link)
	return c.fullConn.ResetSession(ctx)
}

func (c *linkingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	noteLink(ctx, c.link)
	return c.fullConn.QueryContext(ctx, query, args)
}
