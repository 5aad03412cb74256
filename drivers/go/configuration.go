package main

import (
	"database/sql/driver"
	"fmt"
	"time"
)

// backend is what differs between the database drivers.
type backend interface {
	// configure checks the connection's options, and leaves the timeouts and settings in force in c.
	configure(c *configuration, db database, options map[string]string) (driver.Connector, *failure)
	// linkOf is given a new connection, and the link that was noted while it was made.
	linkOf(conn driver.Conn, noted link) link
	codes(err error) (number int, sqlstate string)
	// hiddenCause is the network error behind err, where the library logs it and returns another.
	hiddenCause(err error, used link) error
	hasSocketTimeouts() bool
	connectTimeoutCoversLookup() bool
}

// configuration is what is in force. It does not change once the pool is open.
type configuration struct {
	backend  backend
	timeouts map[string]time.Duration
	settings fields
	warnings []string
}

// configure starts from the file's portable timeouts, and gives its connection options.
func configure(chosen backend, file poolFile) (*configuration, map[string]string, *failure) {
	if len(file.Defects) > 0 {
		return nil, nil, refuse("this driver has no defect %q", file.Defects[0])
	}
	c := &configuration{chosen, map[string]time.Duration{}, fields{}, []string{}}
	for layer, milliseconds := range file.Timeouts {
		c.timeouts[layer] = time.Duration(milliseconds) * time.Millisecond
	}
	options, problem := optionsAsText(file.Connection)
	return c, options, problem
}

func (c *configuration) statementLimit(r request) time.Duration {
	if r.Timeout != 0 {
		return time.Duration(r.Timeout) * time.Millisecond
	}
	return c.timeouts["statement"]
}

func (c *configuration) warn(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// opening is the reply to open. A size of zero is no limit.
func (c *configuration) opening(maxSize, minIdle int) fields {
	timeouts := fields{}
	for layer, limit := range c.timeouts {
		if limit > 0 {
			timeouts[layer] = max(limit.Milliseconds(), 1)
		}
	}
	effective := fields{"min_idle": minIdle, "timeouts": timeouts, "settings": c.settings}
	if maxSize > 0 {
		effective["max_size"] = maxSize
	}
	return fields{"effective": effective, "warnings": c.warnings}
}
