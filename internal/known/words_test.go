package known

import (
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	for identifier, want := range map[string]string{
		"stop":          "stop",
		"StopAll":       "Stop All",
		"s.stopCh":      "s stop Ch",
		"_shut_down":    "shut down",
		"ServeHTTP":     "Serve HTTP",
		"schließeÜbung": "schließe Übung",
		"":              "",
	} {
		if got := strings.Join(slices.Collect(Words(identifier)), " "); got != want {
			t.Errorf("the words of %q are %q, want %q", identifier, got, want)
		}
	}
}

func TestOnlyWholeWordsCount(t *testing.T) {
	for identifier, want := range map[string]bool{
		"Stop": true, "mustSTOP": true, "stop_all": true, "Stopwatch": false, "Send": false, "enclose": false,
	} {
		if got := StopWords.In(identifier); got != want {
			t.Errorf("%s has a stop word: %t, want %t", identifier, got, want)
		}
	}
}

func TestAStopNameStopsItsWholeReceiver(t *testing.T) {
	for name, want := range map[string]bool{
		"Close": true, "ShutDown": true, "GracefulStop": true, "StopAndWait": true,
		"CloseIdleConnections": false, "StopTimer": false, "Wait": false, "": false,
	} {
		if got := IsStopName(name); got != want {
			t.Errorf("%q is the name of a stop: %t, want %t", name, got, want)
		}
	}
}

func TestStopsFirst(t *testing.T) {
	got := StopsFirst([]string{"Run", "StopTimer", "Bye", "Stop", "Close"})
	if want := []string{"Stop", "Close", "StopTimer", "Run", "Bye"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
