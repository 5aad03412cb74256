package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const pgxModule = "github.com/jackc/pgx/v5"

// pgxOptions are only for suggestions. The linked version's own parser decides what it knows.
var pgxOptions = []string{
	"connect_timeout", "default_query_exec_mode", "description_cache_capacity", "statement_cache_capacity",
	"target_session_attrs",
}

// pgx sends any name that it does not know to the server, where a misspelt one fails every connect and looks like
// an outage. So only these pass; "options" can set the rest.
var postgresParameters = []string{
	"application_name", "client_encoding", "default_transaction_isolation", "default_transaction_read_only",
	"idle_in_transaction_session_timeout", "idle_session_timeout", "lock_timeout", "options", "search_path",
	"statement_timeout", "timezone", "transaction_timeout",
}

var pgxLabOptions = []string{"host", "port", "dbname", "database", "user", "password", "passfile", "service", "servicefile"}

// pgxBackend is pgx, through its adapter for database/sql.
type pgxBackend struct{}

func (pgxBackend) configure(p *configuration, db database, options map[string]string) (driver.Connector, *failure) {
	text, problem := postgresString(p, db, options)
	if problem != nil {
		return nil, problem
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		return nil, refuse("connection: %v", err)
	}
	if problem := finishPgx(p, db, config); problem != nil {
		return nil, problem
	}
	return stdlib.GetConnector(*config), nil
}

// postgresString gives the connection string, without the password.
func postgresString(p *configuration, db database, options map[string]string) (string, *failure) {
	if p.timeouts["socket"] != 0 {
		return "", unsupported("timeouts.socket", "this library has no read timeout; use timeouts.statement")
	}
	if _, given := options["connect_timeout"]; given && p.timeouts["connect"] != 0 {
		return "", twins("timeouts.connect", "connection.connect_timeout")
	}
	all := map[string]string{
		"host": db.Host, "port": strconv.Itoa(db.Port), "dbname": db.Name, "user": db.User, "sslmode": "disable",
	}
	if len(db.Hosts) > 0 {
		all["host"] = strings.Join(db.Hosts, ",")
	}
	if db.TLS {
		all["sslmode"] = "require"
	}
	for name, value := range options {
		if slices.Contains(pgxLabOptions, name) || strings.HasPrefix(name, "ssl") {
			return "", setByLab(name)
		}
		all[name], p.settings[name] = value, value
	}
	return connectionString(all), nil
}

// refuseUnusual takes the names that a library would send to the server.
func refuseUnusual(library string, names, own []string) *failure {
	for _, name := range names {
		if !slices.Contains(postgresParameters, strings.ToLower(name)) {
			return refuse(`%s has no option %q (write a server parameter as "options": "-c %s=..."); %s`,
				library, name, name, suggest(name, slices.Concat(own, postgresParameters)))
		}
	}
	return nil
}

func finishPgx(p *configuration, db database, config *pgx.ConnConfig) *failure {
	config.Password = db.Password
	// A connect that fails in its handshake leaves no connection to ask.
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := dial(ctx, network, address)
		if err == nil {
			noteLink(ctx, linkBetween(socket.LocalAddr(), socket.RemoteAddr()))
		}
		return socket, err
	}
	if limit := p.timeouts["connect"]; limit != 0 {
		config.ConnectTimeout = limit
	}
	p.timeouts["connect"] = config.ConnectTimeout
	p.settings["connect_timeout"] = config.ConnectTimeout.Seconds()
	p.settings["default_query_exec_mode"] = strings.ReplaceAll(config.DefaultQueryExecMode.String(), " ", "_")
	return refuseUnusual("pgx", slices.Sorted(maps.Keys(config.RuntimeParams)), pgxOptions)
}

func connectionString(options map[string]string) string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, fmt.Sprintf("%s='%s'", name, escape.Replace(options[name])))
	}
	return strings.Join(pairs, " ")
}

func (pgxBackend) linkOf(conn driver.Conn, _ link) link {
	socket := conn.(*stdlib.Conn).Conn().PgConn().Conn()
	return linkBetween(socket.LocalAddr(), socket.RemoteAddr())
}

func (pgxBackend) codes(err error) (int, string) {
	var fromServer *pgconn.PgError
	if errors.As(err, &fromServer) {
		return 0, fromServer.Code
	}
	return 0, ""
}

func (pgxBackend) hiddenCause(error, link) error    { return nil }
func (pgxBackend) hasSocketTimeouts() bool          { return false }
func (pgxBackend) connectTimeoutCoversLookup() bool { return false }
