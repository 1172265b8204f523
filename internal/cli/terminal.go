package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// isTerminal reports whether file is a terminal that understands escape sequences.
func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeCharDevice == 0 || os.Getenv("TERM") == "dumb" {
		return false
	}
	null, err := os.Stat(os.DevNull)
	return err != nil || !os.SameFile(info, null)
}

const (
	// meterDelay keeps short runs quiet.
	meterDelay    = time.Second
	meterInterval = 200 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// A meter shows the progress of a run on one line, which it erases at the end.
type meter struct {
	done, total atomic.Int64
	stopped     chan struct{}
	drawing     sync.WaitGroup
}

func startMeter(terminal io.Writer) *meter {
	m := &meter{stopped: make(chan struct{})}
	m.drawing.Go(func() {
		erase := ""
		for wait := meterDelay; ; wait = meterInterval {
			select {
			case <-m.stopped:
				_, _ = io.WriteString(terminal, erase)
				return
			case <-time.After(wait):
				erase = eraseLine
				_, _ = io.WriteString(terminal, erase+m.line())
			}
		}
	})
	return m
}

func (m *meter) set(done, total int) {
	m.done.Store(int64(done))
	m.total.Store(int64(total))
}

func (m *meter) line() string {
	if m.total.Load() == 0 {
		return "lifecyclelint: listing packages"
	}
	return fmt.Sprintf("lifecyclelint: %d of %d packages", m.done.Load(), m.total.Load())
}

func (m *meter) stop() {
	close(m.stopped)
	m.drawing.Wait()
}
