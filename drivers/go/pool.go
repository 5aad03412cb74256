package main

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// database/sql keeps this many idle connections unless told otherwise, and has no way to ask.
const defaultMaxIdleConns = 2

// backend is what differs between the database drivers.
type backend interface {
	// configure checks the connection's options, and leaves the timeouts and settings in force in the pool.
	configure(p *pool, db database, options map[string]string) (driver.Connector, *failure)
	// linkOf is given a new connection, and the link that was noted while it was made.
	linkOf(conn driver.Conn, noted link) link
	codes(err error) (number int, sqlstate string)
	// hiddenCause is the network error behind err, where the library logs it and returns another.
	hiddenCause(err error, used link) error
	hasSocketTimeouts() bool
	connectTimeoutCoversLookup() bool
}

// pool is a sql.DB with the configuration that is in force. It does not change once open.
type pool struct {
	db       *sql.DB
	backend  backend
	timeouts map[string]time.Duration
	settings fields
	warnings []string
}

func openPool(db database, file poolFile) (*pool, *failure) {
	p := &pool{backend: &mysqlBackend{}, timeouts: map[string]time.Duration{}, settings: fields{}, warnings: []string{}}
	if db.Engine == "postgresql" {
		p.backend = pgxBackend{}
	}
	for layer, milliseconds := range file.Timeouts {
		p.timeouts[layer] = time.Duration(milliseconds) * time.Millisecond
	}
	switch {
	case len(file.Defects) > 0:
		return nil, refuse("the go-sql driver has no defect %q", file.Defects[0])
	case file.MinIdle > 0:
		return nil, unsupported("min_idle", "database/sql opens connections only on demand")
	case p.timeouts["validation"] != 0:
		return nil, unsupported("timeouts.validation", "database/sql checks a connection under the caller's context")
	}
	options, problem := optionsAsText(file.Connection)
	if problem != nil {
		return nil, problem
	}
	connector, problem := p.backend.configure(p, db, options)
	if problem != nil {
		return nil, problem
	}
	p.db = sql.OpenDB(linkingConnector{connector, p.backend})
	return p, p.applySettings(file)
}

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

func (p *pool) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *pool) effective() fields {
	timeouts := fields{}
	for layer, limit := range p.timeouts {
		if limit > 0 {
			timeouts[layer] = max(limit.Milliseconds(), 1)
		}
	}
	effective := fields{"min_idle": 0, "timeouts": timeouts, "settings": p.settings}
	if most := p.db.Stats().MaxOpenConnections; most > 0 {
		effective["max_size"] = most
	}
	return effective
}
