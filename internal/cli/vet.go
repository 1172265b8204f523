package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/lifecyclelint/lifecyclelint/passes"
)

// CalledByVet reports whether args are those with which go vet and go fix call a tool.
func CalledByVet(args []string) bool {
	if len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags") {
		return true
	}
	// The go command names each unit's file vet.cfg, in a directory of its own.
	return len(args) > 0 && strings.HasSuffix(args[len(args)-1], string(os.PathSeparator)+"vet.cfg")
}

// Vet speaks go vet's protocol, and returns the exit status unless it exits itself.
func Vet(rules Rules) int {
	if err := vet(rules, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "lifecyclelint:", err)
		return statusFailed
	}
	return statusClean
}

func vet(rules Rules, args []string) error {
	if args[0] == "-V=full" {
		return printBuildID()
	}
	// unitchecker parses the flags, but wants the analyzers first.
	var config passes.Config
	addRuleSettings(flag.CommandLine, &config)
	setEarly(flag.CommandLine, args)
	analyzers, err := rules(config)
	if err != nil {
		return err
	}
	unitchecker.Main(analyzers...)
	return nil
}

// setEarly sets those of the boolean flags that args name, and passes over all else.
func setEarly(flags *flag.FlagSet, args []string) {
	for _, arg := range args {
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !hasValue {
			value = "true"
		}
		if strings.HasPrefix(arg, "-") && flags.Lookup(name) != nil {
			_ = flags.Set(name, value) // unitchecker reports a bad value
		}
	}
}

// printBuildID gives go vet its cache key. unitchecker's own answer starts with
// the path of the binary, which go vet rejects if it has a space in it.
func printBuildID() error {
	id, err := buildID()
	if err == nil {
		_, err = fmt.Printf("lifecyclelint version devel buildID=%x\n", id)
	}
	return err
}
