package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"log"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
)

const mysqlModule = "github.com/go-sql-driver/mysql"

// mysqlOptions are only for suggestions. The linked version's own parser decides what it knows.
var mysqlOptions = []string{
	"checkConnLiveness", "collation", "interpolateParams", "maxAllowedPacket", "multiStatements", "parseTime",
	"readTimeout", "rejectReadOnly", "timeout", "writeTimeout",
}

// The library sends any name that it does not know to the server, where a misspelt one fails every connect and
// looks like an outage. So only these pass, and names that start with "@@". Before 1.8, charset is among them.
var mysqlVariables = []string{
	"autocommit", "charset", "idle_transaction_timeout", "innodb_lock_wait_timeout", "lock_wait_timeout",
	"max_execution_time", "max_statement_time", "net_read_timeout", "net_write_timeout", "sql_mode", "time_zone",
	"transaction_isolation", "tx_isolation", "wait_timeout",
}

// mysqlBackend is go-sql-driver/mysql. That answers every failed read with "invalid connection" and logs the
// cause, so this is its logger too.
type mysqlBackend struct {
	// causes has the logged error for each link, until an operation asks for it or the link is made anew.
	causes sync.Map
}

func (b *mysqlBackend) configure(p *configuration, db database, options map[string]string) (driver.Connector, *failure) {
	if _, given := options["tls"]; given {
		return nil, setByLab("tls")
	}
	for _, twin := range [][2]string{{"connect", "timeout"}, {"socket", "readTimeout"}, {"socket", "writeTimeout"}} {
		layer, name := twin[0], twin[1]
		if p.timeouts[layer] == 0 {
			continue
		}
		if _, given := options[name]; given {
			return nil, twins("timeouts."+layer, "connection."+name)
		}
		options[name] = p.timeouts[layer].String()
	}
	_ = mysql.SetLogger(b)
	mysql.RegisterDialContext("tcp", b.dial)

	query := []string{"tls=false"}
	if db.TLS {
		query[0] = "tls=skip-verify"
	}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		option := name + "=" + escapeMySQLOption(name, options[name])
		if problem := checkMySQLOption(name, option); problem != nil {
			return nil, problem
		}
		query = append(query, option)
		p.settings[name] = options[name]
	}
	if len(db.Hosts) > 0 {
		return nil, unsupported("hosts", "go-sql-driver/mysql takes one address")
	}
	address := net.JoinHostPort(db.Host, strconv.Itoa(db.Port))
	config, err := mysql.ParseDSN(fmt.Sprintf("tcp(%s)/%s?%s", address, db.Name, strings.Join(query, "&")))
	if err != nil {
		return nil, refuse("connection: %v", err)
	}
	config.User, config.Passwd = db.User, db.Password
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, refuse("connection: %v", err)
	}

	p.timeouts["connect"], p.timeouts["socket"] = config.Timeout, config.ReadTimeout
	for name, limit := range map[string]time.Duration{
		"timeout": config.Timeout, "readTimeout": config.ReadTimeout, "writeTimeout": config.WriteTimeout,
	} {
		p.settings[name] = limit.String()
	}
	p.settings["checkConnLiveness"], p.settings["rejectReadOnly"] = config.CheckConnLiveness, config.RejectReadOnly
	if config.WriteTimeout != config.ReadTimeout {
		p.warn("readTimeout and writeTimeout differ; the socket timeout is judged against readTimeout")
	}
	return connector, nil
}

// escapeMySQLOption leaves alone the values that the library does not unescape.
func escapeMySQLOption(name, value string) string {
	if name == "charset" && !strings.ContainsAny(value, "&/") {
		return value
	}
	return url.QueryEscape(value)
}

func checkMySQLOption(name, option string) (problem *failure) {
	defer func() {
		// The parser panics at an option that has been removed.
		if reason := recover(); reason != nil {
			problem = refuse("connection.%s: %v", name, reason)
		}
	}()
	config, err := mysql.ParseDSN("/?" + option)
	if err != nil {
		return refuse("connection.%s: %v", name, err)
	}
	if len(config.Params) > 0 && !slices.Contains(mysqlVariables, name) && !strings.HasPrefix(name, "@@") {
		return refuse(`go-sql-driver/mysql has no option %q (write a server variable as "@@%s"); %s`,
			name, name, suggest(name, slices.Concat(mysqlOptions, mysqlVariables)))
	}
	return nil
}

// dial connects just as the library does by default.
func (b *mysqlBackend) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		made := linkBetween(conn.LocalAddr(), conn.RemoteAddr())
		b.causes.Delete(made)
		noteLink(ctx, made)
	}
	return conn, err
}

// Print implements mysql.Logger.
func (b *mysqlBackend) Print(values ...any) {
	log.Print(append([]any{"[mysql] "}, values...)...)
	for _, value := range values {
		var network *net.OpError
		if err, ok := value.(error); ok && errors.As(err, &network) {
			// Closing may fail too, and the first error is the cause.
			b.causes.LoadOrStore(linkBetween(network.Source, network.Addr), err)
		}
	}
}

func (b *mysqlBackend) hiddenCause(err error, used link) error {
	if !errors.Is(err, mysql.ErrInvalidConn) && !errors.Is(err, driver.ErrBadConn) {
		return nil
	}
	logged, _ := b.causes.LoadAndDelete(used)
	cause, _ := logged.(error)
	return cause
}

func (*mysqlBackend) codes(err error) (int, string) {
	var fromServer *mysql.MySQLError
	if !errors.As(err, &fromServer) {
		return 0, ""
	}
	// The state is read from the text, "Error 1064 (42000): ...", as there is no field for it before 1.7.
	var number int
	var state string
	if _, err := fmt.Sscanf(fromServer.Error(), "Error %d (%5s)", &number, &state); err != nil {
		state = ""
	}
	return int(fromServer.Number), state
}

func (*mysqlBackend) linkOf(_ driver.Conn, noted link) link { return noted }
func (*mysqlBackend) hasSocketTimeouts() bool               { return true }
func (*mysqlBackend) connectTimeoutCoversLookup() bool      { return true }
