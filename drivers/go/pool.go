package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// database/sql keeps this many idle connections unless told otherwise, and has no way to ask.
const defaultMaxIdleConns = 2

// pool is the lender for database/sql.
type pool struct {
	*configuration
	db *sql.DB
}

func openPool(db database, file poolFile, executes bool) (lender, *failure) {
	var chosen backend = &mysqlBackend{}
	if file.Connector == "pq" {
		chosen = pqBackend{}
	} else if db.Engine == "postgresql" {
		chosen = pgxBackend{}
	}
	c, options, problem := configure(chosen, file)
	switch {
	case problem != nil:
		return nil, problem
	case executes && c.timeouts["acquire"] != 0:
		return nil, refuse("timeouts.acquire needs this driver to be started with -no-execute")
	case file.MinIdle > 0:
		return nil, unsupported("min_idle", "database/sql opens connections only on demand")
	case c.timeouts["validation"] != 0:
		return nil, unsupported("timeouts.validation", "database/sql checks a connection under the caller's context")
	}
	connector, problem := chosen.configure(c, db, options)
	if problem != nil {
		return nil, problem
	}
	p := &pool{c, sql.OpenDB(linkingConnector{connector, chosen})}
	return p, p.applySettings(file)
}

func (p *pool) describeOpening() fields { return p.opening(p.db.Stats().MaxOpenConnections, 0) }
func (p *pool) newWorker() performer    { return &worker{pool: p, slots: map[int]*loan{}} }

// This fails when a goodbye cannot be sent, and the pool is closed all the same.
func (p *pool) close() { _ = p.db.Close() }

func (p *pool) applySettings(file poolFile) *failure {
	counts := map[string]int{"SetMaxOpenConns": file.MaxSize, "SetMaxIdleConns": defaultMaxIdleConns}
	durations := map[string]time.Duration{"SetConnMaxLifetime": 0, "SetConnMaxIdleTime": 0}
	for _, name := range slices.Sorted(maps.Keys(file.Settings)) {
		var err error
		if name == "SetMaxOpenConns" && file.MaxSize != 0 {
			return twins("max_size", "settings."+name)
		} else if _, known := counts[name]; known {
			number, _ := file.Settings[name].(json.Number)
			if counts[name], err = strconv.Atoi(number.String()); err != nil {
				return refuse("settings.%s must be a whole number", name)
			}
		} else if _, known := durations[name]; known {
			if durations[name], err = time.ParseDuration(fmt.Sprint(file.Settings[name])); err != nil {
				return refuse(`settings.%s must be a Go duration, such as "3m"`, name)
			}
		} else {
			names := slices.AppendSeq(slices.Collect(maps.Keys(counts)), maps.Keys(durations))
			return refuse("database/sql has no setting %q; %s", name, suggest(name, names))
		}
	}
	p.db.SetMaxOpenConns(counts["SetMaxOpenConns"])
	p.db.SetMaxIdleConns(counts["SetMaxIdleConns"])
	p.db.SetConnMaxLifetime(durations["SetConnMaxLifetime"])
	p.db.SetConnMaxIdleTime(durations["SetConnMaxIdleTime"])

	open, idle := p.db.Stats().MaxOpenConnections, max(counts["SetMaxIdleConns"], 0)
	if open > 0 && idle > open {
		if _, asked := file.Settings["SetMaxIdleConns"]; asked {
			p.warn("SetMaxIdleConns is %d, not %d: database/sql lowers it to SetMaxOpenConns", open, idle)
		}
		idle = open
	}
	p.settings["SetMaxOpenConns"], p.settings["SetMaxIdleConns"] = open, idle
	for name, length := range durations {
		p.settings[name] = max(length, 0).String()
	}
	return nil
}
