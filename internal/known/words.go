package known

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// A Vocabulary is a list of words that break a tie where what the code does leaves one.
type Vocabulary []string

// The vocabularies.
var (
	// StopWords name a method that ends its receiver's work.
	StopWords = Vocabulary{
		"stop", "close", "shutdown", "shut", "halt", "quit", "cancel", "terminate", "teardown", "destroy",
		"dispose", "kill", "abort", "disconnect", "unsubscribe", "cleanup", "release", "finish", "end", "exit",
	}
	// fillerWords can stand beside a stop word without narrowing what is stopped.
	fillerWords = Vocabulary{"down", "graceful", "gracefully", "and", "wait", "with", "drain", "context", "now", "do", "ensure", "tear"}
	// SignalWords name a channel that is closed to say that something is over.
	SignalWords = slices.Concat(StopWords, Vocabulary{"done", "stopped", "stopping", "closed", "closing", "dying"})
	// StartWords name a function that begins or does its receiver's work.
	StartWords = Vocabulary{"start", "run", "serve", "launch", "begin", "listen", "open", "connect", "watch"}
	// MakeWords name a method that returns a new value, rather than one that it keeps.
	MakeWords = Vocabulary{"new", "make", "build", "create"}
	// StateWords name a flag that records where its owner is in its life.
	StateWords = Vocabulary{
		"started", "running", "launched", "begun", "serving", "watching", "listening", "active", "busy", "opened",
		"stopped", "closed", "shutdown", "done", "finished", "terminated", "halted", "state", "phase",
	}
	// OverWords name a state in which the owner does no more work.
	OverWords = slices.Concat(SignalWords, Vocabulary{
		"finished", "terminated", "halted", "ended", "dead", "cancelled", "canceled", "paused", "draining",
	})
	// BegunWords name a state in which the owner is at work.
	BegunWords = Vocabulary{
		"started", "running", "launched", "begun", "serving", "watching", "listening", "active", "busy", "opened", "live",
	}
	// BlockingWords name a call that may wait until something else is closed.
	BlockingWords = Vocabulary{
		"read", "accept", "recv", "receive", "serve", "listen", "next", "get", "pop", "scan", "copy", "decode", "run", "start",
	}
	// OptionWords name a flag that configures behaviour, or that only tests set.
	OptionWords = Vocabulary{
		"disable", "disabled", "enable", "enabled", "skip", "test", "testing", "debug", "dry", "no", "use", "allow",
		"fake", "mock", "manual", "force", "suppress", "ignore", "without",
	}
	// MockWords name a type or a package that stands in for a real one in tests.
	MockWords = Vocabulary{"fake", "fakes", "mock", "mocks", "testutil", "testutils", "testing"}
	// JoinWords name a call that waits for other goroutines by means that the model does not follow.
	JoinWords = Vocabulary{"wait", "join", "await", "acquire", "eventually"}
	// AnnounceWords name a call that wakes such a waiter.
	AnnounceWords = Vocabulary{"done", "fire", "broadcast", "signal", "notify"}
	// CleanupWords name a call whose effect outlives the process.
	CleanupWords = Vocabulary{"flush", "sync", "write", "save", "commit", "persist", "release", "deregister", "graceful"}
	// LogWords name a call that only writes to a log.
	LogWords = Vocabulary{
		"log", "logf", "debug", "debugf", "debugln", "info", "infof", "infoln", "warn", "warnf", "warning", "warningf",
		"error", "errorf", "trace", "tracef", "printf", "println",
	}
	// RecoverWords name a function that runs another and recovers from its panic.
	RecoverWords = Vocabulary{"panic", "recover", "catch"}
	// ExitWords name a call that ends the process or the test.
	ExitWords = Vocabulary{"fatal", "fatalf", "fatalln", "panicf"}
)

// IsStopName reports whether a method's name says that it stops its whole receiver, and not some part of it.
func IsStopName(name string) bool {
	words := slices.Collect(Words(name))
	return slices.ContainsFunc(words, StopWords.In) && !slices.ContainsFunc(words, func(word string) bool {
		return !StopWords.In(word) && !fillerWords.In(word)
	})
}

// StopsFirst puts the names with a stop word first, so that messages and fixes use the likeliest.
func StopsFirst(names []string) []string {
	rank := func(name string) int {
		switch {
		case IsStopName(name):
			return 0
		case StopWords.In(name):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	return names
}

// In reports whether one of the words of an identifier is in the vocabulary.
func (v Vocabulary) In(identifier string) bool {
	for word := range Words(identifier) {
		if slices.ContainsFunc(v, func(known string) bool { return len(known) == len(word) && strings.EqualFold(known, word) }) {
			return true
		}
	}
	return false
}

// Words splits an identifier or a selector at its capitals, underscores and dots.
func Words(identifier string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for part := range strings.FieldsFuncSeq(identifier, isSeparator) {
			start, afterLower := 0, false
			for i, r := range part {
				if afterLower && unicode.IsUpper(r) {
					if !yield(part[start:i]) {
						return
					}
					start = i
				}
				afterLower = unicode.IsLower(r)
			}
			if !yield(part[start:]) {
				return
			}
		}
	}
}

func isSeparator(r rune) bool { return r == '_' || r == '.' }

// IsTestFolder reports whether an element of an import path is one under which projects keep their end-to-end tests.
func IsTestFolder(element string) bool { return element == "test" || element == "e2e" }
