package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// optionsAsText gives the values as a connection string holds them.
func optionsAsText(connection map[string]any) (map[string]string, *failure) {
	options := map[string]string{}
	for name, value := range connection {
		if name == "" || strings.ContainsAny(name, "=&?/' \t\n") {
			return nil, refuse("%q is not the name of a connection option", name)
		}
		switch value.(type) {
		case string, bool, json.Number:
			options[name] = fmt.Sprint(value)
		default:
			return nil, refuse("connection.%s must be a string, a number or a boolean", name)
		}
	}
	return options, nil
}

func twins(portable, native string) *failure {
	return refuse("%s and %s set the same thing; give only one", portable, native)
}

func setByLab(name string) *failure {
	return refuse("connection.%s cannot be set: the address, the account and TLS come from the scenario", name)
}

// suggest ends a message about an unknown name, with a name that differs only in style, or else with all.
func suggest(unknown string, known []string) string {
	plain := func(name string) string {
		return strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(name, "_", "")), "set")
	}
	for _, name := range known {
		if name != unknown && plain(name) == plain(unknown) {
			return fmt.Sprintf("did you mean %q?", name)
		}
	}
	others := slices.DeleteFunc(slices.Sorted(slices.Values(known)), func(name string) bool { return name == unknown })
	return "the choices include " + strings.Join(others, ", ")
}
