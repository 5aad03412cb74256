// The go-sql driver puts database/sql, over go-sql-driver/mysql or pgx, under the poolchaos harness.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
)

func main() {
	noExecute := flag.Bool("no-execute", false, "borrow with DB.Conn for every call, as an acquire timeout needs")
	flag.Parse()
	forgetPostgresVariables()

	capabilities := []string{"ports", "layers", "statement_timeout", "shutdown", "hosts"}
	if !*noExecute {
		capabilities = append(capabilities, "execute")
	}
	app := newApplication(&channel{out: os.NewFile(4, "messages")}, !*noExecute)
	app.channel.send(fields{
		"event": "hello", "protocol": 1, "name": "go-sql",
		"engines":      []string{"mariadb", "mysql", "postgresql"},
		"capabilities": capabilities,
		"versions":     versions(),
	})

	requests := json.NewDecoder(os.NewFile(3, "requests"))
	requests.UseNumber()
	for {
		var next request
		if err := requests.Decode(&next); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal("cannot read a request: ", err)
		}
		app.dispatch(next)
	}
}

// versions says what was linked into this program.
func versions() map[string]string {
	found := map[string]string{"go": strings.TrimPrefix(runtime.Version(), "go")}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if module.Path == mysqlModule || module.Path == pgxModule {
				found[module.Path] = module.Version
			}
		}
	}
	return found
}

// forgetPostgresVariables keeps the user's PGOPTIONS and the like from configuring the pool unseen.
func forgetPostgresVariables() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			_ = os.Unsetenv(name)
		}
	}
}
