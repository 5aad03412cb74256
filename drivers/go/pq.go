package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/lib/pq"
)

const pqModule = "github.com/lib/pq"

var pqOptions = []string{"binary_parameters", "connect_timeout", "disable_prepared_binary_result", "load_balance_hosts", "target_session_attrs"}

// pqBackend is lib/pq.
type pqBackend struct{}

func (pqBackend) configure(p *configuration, db database, options map[string]string) (driver.Connector, *failure) {
	text, problem := postgresString(p, db, options)
	if problem != nil {
		return nil, problem
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(name string) bool { return slices.Contains(pqOptions, name) })
	if problem := refuseUnusual("lib/pq", others, pqOptions); problem != nil {
		return nil, problem
	}
	if given, has := options["connect_timeout"]; has {
		seconds, err := strconv.Atoi(given)
		if err != nil {
			return nil, refuse("connection.connect_timeout must be a whole number")
		}
		p.timeouts["connect"] = time.Duration(seconds) * time.Second
	}
	if p.timeouts["connect"]%time.Second != 0 {
		return nil, unsupported("this timeouts.connect", "lib/pq takes whole seconds")
	}
	more := map[string]string{"password": db.Password, "connect_timeout": strconv.Itoa(int(p.timeouts["connect"].Seconds()))}
	connector, err := pq.NewConnector(text + " " + connectionString(more))
	if err != nil {
		return nil, refuse("connection: %v", err)
	}
	connector.Dialer(&linkingDialer{})
	return connector, nil
}

// linkingDialer is lib/pq's default, but that it notes each link.
type linkingDialer struct{ net.Dialer }

func (d *linkingDialer) DialTimeout(network, address string, limit time.Duration) (net.Conn, error) {
	return net.DialTimeout(network, address, limit)
}

func (d *linkingDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := d.Dialer.DialContext(ctx, network, address)
	if err == nil {
		noteLink(ctx, linkBetween(socket.LocalAddr(), socket.RemoteAddr()))
	}
	return socket, err
}

func (pqBackend) codes(err error) (int, string) {
	var fromServer *pq.Error
	if errors.As(err, &fromServer) {
		return 0, string(fromServer.Code)
	}
	return 0, ""
}

func (pqBackend) linkOf(_ driver.Conn, noted link) link { return noted }
func (pqBackend) hiddenCause(error, link) error         { return nil }
func (pqBackend) hasSocketTimeouts() bool               { return false }
func (pqBackend) connectTimeoutCoversLookup() bool      { return true }
