package main

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
)

const longestValue = 256

// worker is the performer for database/sql.
type worker struct {
	mutex sync.Mutex
	pool  *pool
	slots map[int]*loan
}

type loan struct {
	conn *sql.Conn
	link link
	tx   *sql.Tx
	// txContext bounds tx and every statement in it.
	txContext context.Context
	endTx     context.CancelFunc
}

// querier is a pool, a connection or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func (w *worker) perform(r request, extra fields) *failure {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	held := w.slots[r.Slot]
	switch {
	case r.Op == "acquire":
		return w.acquire(r.Slot, extra)
	case r.Op == "execute":
		var used link
		problem := w.query(recordLink(context.Background(), &used), w.pool.db, &used, r, extra)
		used.addTo(extra)
		return problem
	case held == nil:
		return refuse("slot %d holds no connection", r.Slot)
	case r.Op == "query" && held.tx != nil:
		return w.query(held.txContext, held.tx, &held.link, r, extra)
	case r.Op == "query":
		return w.query(context.Background(), held.conn, &held.link, r, extra)
	case r.Op == "begin":
		return w.begin(held)
	case r.Op == "commit" || r.Op == "rollback":
		return w.finish(held, r.Op == "commit")
	}
	delete(w.slots, r.Slot)
	if r.Op == "abandon" {
		return nil
	}
	// database/sql has already taken back a connection that went bad.
	if err := held.conn.Close(); !errors.Is(err, sql.ErrConnDone) {
		return w.pool.describe(context.Background(), err, held.link)
	}
	return nil
}

func (w *worker) acquire(slot int, extra fields) *failure {
	held := &loan{}
	ctx, cancel := withLayer(recordLink(context.Background(), &held.link), "acquire", w.pool.timeouts["acquire"])
	defer cancel()
	conn, err := w.pool.db.Conn(ctx)
	if err == nil {
		held.conn = conn
		err = conn.Raw(func(raw any) error {
			held.link = raw.(linked).currentLink()
			return nil
		})
	}
	held.link.addTo(extra)
	if err == nil {
		w.slots[slot] = held
	}
	return w.pool.describe(ctx, err, held.link)
}

func (w *worker) query(parent context.Context, on querier, used *link, r request, extra fields) *failure {
	ctx, cancel := withLayer(parent, "statement", w.pool.statementLimit(r))
	defer cancel()
	rows, err := on.QueryContext(ctx, r.SQL)
	if err == nil {
		err = errors.Join(readAll(rows, extra), rows.Close())
	}
	return w.pool.describe(ctx, err, *used)
}

// readAll reads every result to its end, and keeps the first value.
func readAll(rows *sql.Rows, extra fields) error {
	first := true
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			if !first {
				continue
			}
			first = false
			if err := readValue(rows, extra); err != nil {
				return err
			}
		}
		if err := rows.Err(); err != nil {
			return err
		}
	}
	return rows.Err()
}

func readValue(rows *sql.Rows, extra fields) error {
	names, err := rows.Columns()
	if err != nil || len(names) == 0 {
		return err
	}
	var value sql.NullString
	columns := []any{&value}
	for range names[1:] {
		columns = append(columns, new(any))
	}
	if err := rows.Scan(columns...); err != nil || !value.Valid {
		return err
	}
	extra["value"] = cut(value.String)
	return nil
}

func cut(value string) string {
	return strings.ToValidUTF8(value[:min(len(value), longestValue)], "")
}

func (w *worker) begin(held *loan) *failure {
	ctx, cancel := withLayer(context.Background(), "transaction", w.pool.timeouts["transaction"])
	tx, err := held.conn.BeginTx(ctx, nil)
	if err != nil {
		defer cancel()
		return w.pool.describe(ctx, err, held.link)
	}
	held.tx, held.txContext, held.endTx = tx, ctx, cancel
	return nil
}

func (w *worker) finish(held *loan, commit bool) *failure {
	tx := held.tx
	if tx == nil && commit {
		return refuse("no transaction is open")
	} else if tx == nil {
		// The rollback that follows a failed begin or commit.
		return nil
	}
	held.tx = nil
	defer held.endTx()
	if commit {
		return w.pool.describe(held.txContext, tx.Commit(), held.link)
	}
	// Once the deadline has passed, database/sql rolls back by itself.
	expired := expiredLayer(held.txContext) != ""
	if err := tx.Rollback(); !expired {
		return w.pool.describe(held.txContext, err, held.link)
	}
	return nil
}
