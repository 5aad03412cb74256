package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// nativePool is the lender for pgxpool.
type nativePool struct {
	*configuration
	pool *pgxpool.Pool
}

func openPgxpool(db database, file poolFile) (lender, *failure) {
	c, options, problem := configure(pgxBackend{}, file)
	if problem != nil {
		return nil, problem
	}
	text, problem := postgresString(c, db, options)
	if problem != nil {
		return nil, problem
	}
	config, err := pgxpool.ParseConfig(text)
	if err != nil {
		return nil, refuse("connection: %v", err)
	}
	if problem := finishPgx(c, db, config.ConnConfig); problem != nil {
		return nil, problem
	}
	if problem := applyPoolSettings(c, config, file); problem != nil {
		return nil, problem
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, refuse("settings: %v", err)
	}
	return &nativePool{c, pool}, nil
}

// applyPoolSettings goes by the fields that the linked version has.
func applyPoolSettings(c *configuration, config *pgxpool.Config, file poolFile) *failure {
	known := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[pgxpool.Config]()) {
		if value := reflect.ValueOf(config).Elem().FieldByIndex(field.Index); value.CanInt() && value.CanSet() {
			known[field.Name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Settings)) {
		field, has := known[name]
		if !has {
			return refuse("pgxpool has no setting %q; %s", name, suggest(name, slices.Collect(maps.Keys(known))))
		}
		if field.Type() == reflect.TypeFor[time.Duration]() {
			length, err := time.ParseDuration(fmt.Sprint(file.Settings[name]))
			if err != nil || (name == "HealthCheckPeriod" && length <= 0) {
				return refuse(`settings.%s must be a Go duration, such as "3m"`, name)
			}
			field.SetInt(int64(length))
			continue
		}
		number, _ := file.Settings[name].(json.Number)
		count, err := number.Int64()
		if err != nil || field.OverflowInt(count) {
			return refuse("settings.%s must be a whole number", name)
		}
		field.SetInt(count)
	}
	for _, twin := range []struct {
		key, name string
		value     int64
	}{
		{"max_size", "MaxConns", int64(file.MaxSize)},
		{"min_idle", "MinConns", int64(file.MinIdle)},
		{"timeouts.validation", "PingTimeout", int64(c.timeouts["validation"])},
	} {
		if twin.value == 0 {
			continue
		}
		if _, given := file.Settings[twin.name]; given {
			return twins(twin.key, "settings."+twin.name)
		}
		if !known[twin.name].IsValid() {
			return unsupported(twin.key, "this pgxpool has no "+twin.name)
		}
		known[twin.name].SetInt(twin.value)
	}
	for name, field := range known {
		c.settings[name] = field.Interface()
		if length, is := field.Interface().(time.Duration); is {
			c.settings[name] = length.String()
		}
	}
	if ping := known["PingTimeout"]; ping.IsValid() {
		c.timeouts["validation"] = time.Duration(ping.Int())
	}
	return nil
}

func (p *nativePool) describeOpening() fields {
	return p.opening(int(p.pool.Config().MaxConns), int(p.pool.Config().MinConns))
}

func (p *nativePool) newWorker() performer {
	return &nativeWorker{pool: p, slots: map[int]*nativeLoan{}}
}
func (p *nativePool) close() { p.pool.Close() }

type nativeWorker struct {
	mutex sync.Mutex
	pool  *nativePool
	slots map[int]*nativeLoan
}

type nativeLoan struct {
	conn *pgxpool.Conn
	link link
	tx   pgx.Tx
	// parent bounds a transaction and every statement in it.
	parent context.Context
	endTx  context.CancelFunc
}

func (w *nativeWorker) perform(r request, extra fields) *failure {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if r.Op == "acquire" {
		return w.acquire(r.Slot, extra)
	}
	held := w.slots[r.Slot]
	switch {
	case held == nil:
		return refuse("slot %d holds no connection", r.Slot)
	case r.Op == "release":
		held.conn.Release()
		fallthrough
	case r.Op == "abandon":
		delete(w.slots, r.Slot)
		return nil
	case r.Op == "begin":
		held.parent, held.endTx = withLayer(context.Background(), "transaction", w.pool.timeouts["transaction"])
	}
	ctx, cancel := withLayer(held.parent, "statement", w.pool.statementLimit(r))
	defer cancel()
	return w.pool.describe(ctx, held.run(ctx, r, extra), held.link)
}

func (w *nativeWorker) acquire(slot int, extra fields) *failure {
	ctx, cancel := withLayer(context.Background(), "acquire", w.pool.timeouts["acquire"])
	defer cancel()
	began := time.Now()
	conn, err := w.pool.pool.Acquire(ctx)
	if connecting := (*pgconn.ConnectError)(nil); errors.As(err, &connecting) {
		err = &connectError{error: err, took: time.Since(began)}
	}
	if err != nil {
		return w.pool.describe(ctx, err, link{})
	}
	socket := conn.Conn().PgConn().Conn()
	w.slots[slot] = &nativeLoan{conn: conn, link: linkBetween(socket.LocalAddr(), socket.RemoteAddr()), parent: context.Background()}
	w.slots[slot].link.addTo(extra)
	return nil
}

func (l *nativeLoan) run(ctx context.Context, r request, extra fields) (err error) {
	switch r.Op {
	case "begin":
		l.tx, err = l.conn.Begin(ctx)
		return err
	case "query":
		return l.query(ctx, r.SQL, extra)
	}
	tx := l.tx
	l.tx, l.parent = nil, context.Background()
	defer l.endTx()
	if r.Op == "commit" {
		return tx.Commit(ctx)
	}
	// A deadline that has passed has closed the connection, and with it the transaction.
	if tx == nil || l.conn.Conn().IsClosed() {
		return nil
	}
	return tx.Rollback(ctx)
}

func (l *nativeLoan) query(ctx context.Context, sql string, extra fields) error {
	rows, err := l.conn.Query(ctx, sql, pgx.QueryResultFormats{pgx.TextFormatCode})
	if err != nil {
		return err
	}
	if rows.Next() && len(rows.RawValues()) > 0 && rows.RawValues()[0] != nil {
		extra["value"] = cut(string(rows.RawValues()[0]))
	}
	// This reads the rest.
	rows.Close()
	return rows.Err()
}
