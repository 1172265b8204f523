package faults

// A fault is a mistake that a maintainer could make in package lifecycle.
type fault struct {
	rule     string // the rule that must report it
	reportIn string // the file that the report belongs in
	caughtBy string // a test of the runtime that must fail
	symptom  string // part of what that test then prints
	edits    []edit
}

// An edit replaces text that occurs exactly once in the file.
type edit struct{ file, before, after string }

var faults = []fault{
	{
		// A bare error send. Start reads the first error and the buffer takes
		// the second; every later one strands its goroutine.
		rule: "unguardedsend", reportIn: "manager.go",
		caughtBy: "TestReportingNeverBlocks", symptom: "[chan send",
		edits: []edit{
			{"manager.go", "\tchanged  chan struct{}", "\tfailed   chan error\n\tchanged  chan struct{}"},
			{"manager.go", "\t\tchanged: ", "\t\tfailed:      make(chan error, 1),\n\t\tchanged: "},
			{"manager.go", "\tm.log.Error(\"lifecycle: failure\", \"error\", err)\n", "\tm.log.Error(\"lifecycle: failure\", \"error\", err)\n\tm.failed <- err\n"},
			{"supervise.go", "case <-m.stopping:", "case <-m.failed:"},
		},
	},
	{
		// A select that drops the error. Once ctx has ended both arms are
		// ready, and a coin decides whether the result is delivered.
		rule: "racyselect", reportIn: "call.go",
		caughtBy: "TestNoErrorIsLost/raised_together", symptom: "want stopping",
		edits: []edit{
			{"call.go", "\t\t\tresult <- err\n", "\t\t\tselect {\n\t\t\tcase result <- err:\n\t\t\tcase <-ctx.Done():\n\t\t\t}\n"},
		},
	},
	{
		// A started state that is never written. It is reported where it is tested for by name.
		rule: "startedflag", reportIn: "supervise.go",
		caughtBy: "TestSingleUse", symptom: "calls were refused at once",
		edits: []edit{
			{"manager.go", "\tm.state = Starting\n", ""},
		},
	},
	{
		// A second close. The state is set but not tested, and every failure gets here.
		rule: "doubleclose", reportIn: "manager.go",
		caughtBy: "TestNoErrorIsLost", symptom: "close of closed channel",
		edits: []edit{
			{"manager.go", "\tif m.state == Stopping || m.state == Stopped {\n\t\treturn\n\t}\n", ""},
		},
	},
	{
		// A stop that is never called.
		rule: "unreachablestop", reportIn: "stop.go",
		caughtBy: "TestStartJoinsEverything", symptom: "a goroutine was left behind",
		edits: []edit{
			{"stop.go", "progress := startReminder(", "startReminder("},
			{"stop.go", "\tdefer progress.stop()\n", ""},
		},
	},
	{
		// A spin after cancellation. The arm stops the clocks and goes round
		// again for the verdict. Fake time cannot pass a busy goroutine.
		rule: "donespin", reportIn: "ready.go",
		caughtBy: "TestCancellationInEveryState", symptom: "test timed out",
		edits: []edit{
			{"ready.go", "\t\t\tm.settle(t, <-verdict)\n\t\t\treturn\n", "\t\t\ttimeout, graceOver = nil, nil\n"},
		},
	},
	{
		// A Start that cancels its runnables and does not join them.
		rule: "unjoined", reportIn: "supervise.go",
		caughtBy: "TestStartJoinsEverything", symptom: "a goroutine was left behind",
		edits: []edit{
			{"stop.go", "\t\tp.join(ctx)\n\t\tstragglers = append(stragglers, m.stoppingNames(p)...)\n", ""},
			{"stop.go", joinMethod, ""},
		},
	},
}

const joinMethod = `// join waits until p's runnables have returned or ctx ends.
func (p *phase) join(ctx context.Context) {
	for _, t := range p.tasks[:p.launched] {
		select {
		case <-t.done:
		case <-ctx.Done():
			return
		}
	}
}

`
