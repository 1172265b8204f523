package ruletest

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/lifecyclelint/lifecyclelint/internal/testtree"
	"github.com/lifecyclelint/lifecyclelint/passes"
)

// A circular is a variable x whose only write computes it from itself.
type circular struct{ typ, update, test, channel string }

var circulars = []circular{
	{"int", "x++", "x > 3", "n.ch"},
	{"int", "x = int(int64(x))", "x == 1", "n.ch"},
	{"bool", "x = !x", "x", "n.ch"},
	{"bool", "x = func() bool { return !x }()", "x", "n.ch"},
	{"string", `x += "."`, `x != ""`, "n.ch"},
	{"error", "x = errors.Join(x)", "x != nil", "n.ch"},
	{"struct{ on bool }", "x.on = !x.on", "x.on", "n.ch"},
	{"*Node", "x = x.next", "x.on", "x.ch"},
	{"*Node", "x = x.Next()", "x != nil", "x.ch"},
	{"*Node", "x = x.children[1]", "x.on", "x.ch"},
	{"*Node", "x = &Node{next: x, ch: x.ch}", "x.next != nil", "x.next.ch"},
	{"Source", "x = x.Inner()", "x != nil", "x.Events()"},
	{"any", "x = x.(*Node)", "x != nil", "x.(*Node).ch"},
	{"[]chan int", "x = x[1:]", "len(x) > 0", "x[0]"},
	{"[]chan int", "x = append(x, x[0])", "cap(x) > 0", "x[0]"},
	{"chan int", "x = make(chan int, cap(x))", "x != nil", "x"},
	{"func()", "x = func() { x() }", "x != nil", "n.ch"},
	{"context.Context", "x = context.WithValue(x, n, n)", "x.Err() == nil", "n.ch"},
	{"context.Context", "x, _ = context.WithCancel(x)", "x.Err() == nil", "n.ch"},
}

// circularUses are bodies that capture x, with the update, the test and the channel as arguments.
var circularUses = []string{
	"for { %[1]s; func() { if %[2]s { close(%[3]s) } }() }",
	"for { %[1]s; go func() { if %[2]s { %[3]s <- 1 } }(); if %[2]s { close(%[3]s) } }",
	"%[1]s; if %[2]s { n.on = true; close(%[3]s) }; go func() { for range %[3]s { _ = x } }()",
	"n.hook = func() { %[1]s; if %[2]s && !n.on { n.on = true; close(%[3]s) }; <-%[3]s }",
	"for { %[1]s; n.wg.Add(1); go func() { <-%[3]s; if %[2]s { n.wg.Done() } }(); n.wg.Wait() }",
	"%[1]s; go func() { n.mu.Lock(); defer n.mu.Unlock(); for %[2]s { select { case <-%[3]s: case <-n.ch: return } } }()",
}

const circularPrelude = `package circular
import ("context"; "errors"; "sync")
type Source interface { Inner() Source; Events() chan int }
type Node struct { next *Node; children map[int]*Node; on bool; ch chan int; hook func(); mu sync.Mutex; wg sync.WaitGroup }
func (n *Node) Next() *Node { return n.next }
func (n *Node) Stop() { close(n.ch) }
var _, _ = errors.Join, context.Background
`

// A walk from a value to its source must end, also where it comes back to where it began.
func TestVariablesComputedFromThemselves(t *testing.T) {
	dir := testtree.New(t, module)
	for i, c := range circulars {
		var source strings.Builder
		source.WriteString(circularPrelude)
		for j, use := range circularUses {
			fmt.Fprintf(&source, "func (n *Node) Use%d() { var x %s; %s }\n", j, c.typ, fmt.Sprintf(use, c.update, c.test, c.channel))
		}
		testtree.Write(t, filepath.Join(dir, "circular", strconv.Itoa(i), "case.go"), source.String())
	}
	judged := map[string]bool{}
	for _, finding := range analyse(t, dir, "circular", rules(t, passes.Config{Strict: true})).Findings {
		judged[finding.Start.Filename] = true
	}
	if len(judged) != len(circulars) {
		t.Errorf("%d packages have a finding, want all %d", len(judged), len(circulars))
	}
}
